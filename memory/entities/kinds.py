"""Decide what a name stands for. An entity has a kind only when we are sure; all else is a concept.

The parser's guesses are free, but it takes "Linux" for a person. So a better model is asked too, but only
about the first mentions of a name that could be a person, a place or an organisation.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from django.db.models import Exists, OuterRef, Q

from banks.models import Bank
from memory.entities.name_matching import COMPANY_FORMS, TITLES, key_of
from memory.inference.parser import dictionary
from memory.inference.tagger import NameOdds, tag_name
from memory.models import Alias, Entity, Mention

if TYPE_CHECKING:
    from spacy.tokens import Span

Kind = Entity.Kind

MAX_MENTIONS_READ = 3  # with more tries, any name would pass for a person in the end
WORDS_BEFORE, WORDS_AFTER = 12, 8  # of its sentence, that the model reads with a name
MAX_WORDS = 4
SURE = 0.95  # by the model alone
SURE_IF_AGREED = 0.6  # where the parser or the grammar says the same
SURE_OF_ORGANISATION = 0.98  # with the parser, over several mentions
PLACE_LABELS = {"GPE", "LOC"}


def sure_kinds(bank: Bank, names: Iterable["Span"]) -> dict[str, str]:
    """By the key of each name that was judged, its kind: `CONCEPT` where there is doubt."""
    by_key = defaultdict(list)
    for name in names:
        by_key[key_of(name.text)].append(name)
    candidates = {key for key, mentions in by_key.items() if any(map(_may_have_kind, mentions))}
    return {key: kind_from(by_key[key]) for key in candidates - _settled(bank, candidates)}


def kind_from(mentions: list["Span"]) -> str:
    """The kind that the first of these mentions of one name make sure of."""
    words = key_of(mentions[0].text).split()
    read = mentions[:MAX_MENTIONS_READ]
    odds = NameOdds(*np.mean([_tag(name) for name in read], axis=0))
    labels = {name[-1].ent_type_ for name in read}
    is_called_person = labels == {"PERSON"} or (len(words) > 1 and words[0] in TITLES)
    if odds.person >= (SURE_IF_AGREED if is_called_person else SURE):
        return Kind.PERSON
    if odds.place >= (SURE_IF_AGREED if labels <= PLACE_LABELS else SURE):
        return Kind.PLACE
    # The model was trained on news, and takes most software and most job titles for firms.
    is_firm = odds.organisation >= SURE_IF_AGREED and any(map(_stands_as_organisation, mentions))
    is_agreed = odds.organisation >= SURE_OF_ORGANISATION and labels == {"ORG"} and len(read) > 1
    return Kind.ORGANISATION if is_firm or is_agreed else Kind.CONCEPT


def _settled(bank: Bank, keys: set[str]) -> set[str]:
    """Those that have a kind, or have had their tries."""
    read = Mention.objects.filter(entity=OuterRef("entity"), memory__chunk__is_extracted=True)
    is_settled = ~Q(entity__kind=Kind.CONCEPT) | Q(Exists(read[MAX_MENTIONS_READ - 1 :]))
    aliases = Alias.objects.filter(is_settled, bank_id=bank.pk, key__in=keys)
    return set(aliases.values_list("key", flat=True))


def _may_have_kind(name: "Span") -> bool:
    if name[-1].ent_type_ in PLACE_LABELS or _stands_as_organisation(name):
        return True
    words = [token for token in name if token.text[0].isupper()]
    if len(words) > MAX_WORDS or not words or any(token.is_upper and len(token) > 2 for token in words):
        return False
    is_ordinary = all(token.lower_.removesuffix("s") in dictionary() for token in words)
    return name[-1].ent_type_ == "PERSON" or not is_ordinary or (len(words) == 1 and bool(name[0].ent_type_))


def _stands_as_organisation(name: "Span") -> bool:
    """It ends in "Ltd", or is where someone is: "at Acme", "works for Acme", "joined Acme"."""
    above = name.root.head
    is_employer = (above.lower_ == "for" and above.head.lemma_ == "work") or above.lemma_ == "join"
    is_object = name.root.dep_ in ("pobj", "dobj") and (above.lower_ == "at" or is_employer)
    return is_object or key_of(name[-1].text) in COMPANY_FORMS


def _tag(name: "Span") -> NameOdds:
    first = max(name[0].sent.start, name.start - WORDS_BEFORE)
    around = name.doc[first : min(name[-1].sent.end, name.end + WORDS_AFTER)]
    start = name[len(name) > 1 and key_of(name[0].text) in TITLES].idx
    return tag_name(around.text, start - around.start_char, name.end_char - around.start_char)
