"""Find the names in a sentence. spaCy misses some and mislabels others, so its finds are only a start."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import TYPE_CHECKING, Self

from banks.models import Bank
from memory.entities.kinds import PLACE_LABELS, sure_kinds
from memory.entities.name_matching import TITLES, key_of
from memory.inference import parser
from memory.models import Alias, Entity
from memory.text.language import is_english
from memory.text.people import ANIMATE
from memory.text.sentences import PLEASANTRIES
from memory.text.terms import STOP_WORDS
from memory.text.times import MONTHS, WEEKDAYS

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

PERSON, CONCEPT = Entity.Kind.PERSON, Entity.Kind.CONCEPT
KIND_BY_LABEL = {"PERSON": PERSON, "ORG": Entity.Kind.ORGANISATION, "PRODUCT": Entity.Kind.PRODUCT}
KIND_BY_LABEL |= dict.fromkeys(["GPE", "LOC", "FAC"], Entity.Kind.PLACE)
NON_NAME_LABELS = {"DATE", "TIME", "MONEY", "PERCENT", "QUANTITY", "ORDINAL"}
IDENTIFIER = re.compile(r"\b(?:[A-Z]{2,}[-_]\d+|[a-z]+(?:_[a-z0-9]+)+)\b")
ACRONYM_PLURAL = re.compile(r"(?<=[A-Z]{2})s$")
OPENING_MARKS = ('"', "“", ":", "(", "!", ".", "?")  # a capital after one says nothing
PARTICLES = {"-", "&", "van", "von", "de", "da", "del", "bin", "al"}  # stand inside a name
TITLE = re.compile(
    r"""["“](?:(?:The|An?)\ )?+(?P<quoted>[A-Z][\w'’]*(?:\ (?:[a-z]{1,4}\ ){0,2}[A-Z][\w'’]*){1,5})[,.!]?["”]
    | \b[A-Z][a-z]+\ of\ (?:the\ )?[A-Z][a-z]+""",
    re.VERBOSE,
)
HUMAN_VERBS = frozenset(
    """adopt believe feel forget graduate hate join know like live love marry meet mentor prefer remember
    resign retire say speak study teach tell think visit want wish""".split()
)
MAY_BE_FIRMS = {"client", "customer", "user"}
AFTER_EXCLAMATION = ("!", ",", "...", "…")
VAGUE_NOUNS = frozenset("thing stuff lot way time kind sort type bit one day week month year part".split())
MAX_NAME_LENGTH = 80
SHORT_MONTHS = {month[:3] for month in MONTHS}
DAY_BEFORE = re.compile(r"(?<![\w:.])(?:[012]?\d|3[01]) $")


@dataclass(frozen=True)
class Name:
    text: str
    kind: str = Entity.Kind.CONCEPT
    is_exact: bool = False  # it is the entity of just this name, and no other that is like it
    is_guess: bool = False  # its kind helps to tell whose name it is, and is not stored
    likely_entity: int | None = None  # the key of the one that an LLM took it for, to choose among namesakes

    @property
    def sure_kind(self) -> str:
        return CONCEPT if self.is_guess else self.kind


@dataclass(frozen=True)
class NameFinder:
    known: set[str]  # keys of words that are names elsewhere, for when a capital may only start a sentence
    people: set[str] = field(default_factory=set)  # keys of those that are names even with no capital
    kinds: dict[str, str] = field(default_factory=dict)  # by key, of the names that were judged

    @classmethod
    def of(cls, bank: Bank, docs: Sequence["Doc"], telling: Sequence["Doc"] | None = None) -> Self:
        """`telling` are those of the docs whose names are worth the slow judgement of their kind."""
        english = list(filter(is_english, docs if telling is None else telling))
        capitals = [token for doc in docs for token in doc if token.is_title]
        opening = {key_of(token.text) for token in capitals if _starts_sentence(token)}
        uncapitalised = [token for doc in english for token in doc if _may_lack_capital(token)]
        doubtful = opening | {key_of(token.text) for token in uncapitalised}
        aliases = list(
            Alias.objects.filter(bank_id=bank.pk, key__in=doubtful).values_list("key", "entity__kind")
        )
        proper = (token for token in capitals if token.pos_ == "PROPN" and not _is_exclamation(token))
        sure = {
            key_of(noun.text) for noun in proper if noun.ent_type_ in KIND_BY_LABEL or noun.dep_ == "nsubj"
        }
        introduced = {key_of(token.text) for token in uncapitalised if _is_introduced(token)}
        people = introduced | {key for key, kind in aliases if kind == PERSON}
        finder = cls(sure | people | {key for key, _ in aliases}, people)
        names = (name for doc in english for name in finder.proper_names(doc[:]))
        return cls(finder.known, people, sure_kinds(bank, names) | dict.fromkeys(introduced, PERSON))

    def names_in(self, sentence: "Span") -> list[Name]:
        identifiers = [Name(match[0]) for match in IDENTIFIER.finditer(sentence.text)]
        proper = [
            self._name_of(run)
            for run in self.proper_names(sentence)
            if not any(run.text in name.text for name in identifiers)
        ]
        names = (*identifiers, *proper, *_concepts(sentence))
        return [name for name in names if len(name.text) <= MAX_NAME_LENGTH]

    def _name_of(self, run: "Span") -> Name:
        text, kind = ACRONYM_PLURAL.sub("", run.text), self.kinds.get(key_of(run.text), CONCEPT)
        text = text.title() if text.islower() else text
        return Name(text, kind_of(run), is_guess=True) if kind == CONCEPT else Name(text, kind)

    def proper_names(self, sentence: "Span") -> list["Span"]:
        marked = {token.i for token in sentence if self._is_part_of_name(token)}
        marked |= {
            token.i
            for token in sentence
            if {token.i - 1, token.i + 1} <= marked
            and (token.text in PARTICLES or (token.text == "of" and token.ent_iob_ == "I"))
            and not (token.text == "-" and token.whitespace_)
        }
        marked |= _inside_titles(sentence, marked)
        runs = [list(run) for is_name, run in groupby(sentence, lambda token: token.i in marked) if is_name]
        spans = [sentence.doc[run[0].i : run[-1].i + 1] for run in runs]
        spans = [span for span in spans if len(span.text) > 1 and not span[0].is_digit]
        return [span for span in spans if key_of(span.text) not in TITLES]

    def _is_part_of_name(self, token: "Token") -> bool:
        if token.is_digit:  # Invoice 7741
            before = token.doc[max(token.i - 1, 0)]
            return before.is_title and before.pos_ in ("PROPN", "NOUN") and before.ent_type_ != "DATE"
        if token.lower_ in (*MONTHS, *WEEKDAYS) and token.ent_type_ != "PERSON":
            return False
        if _is_month_in_date(token):
            return False
        has_capital = token.text[0].isupper() or token.shape_.startswith("xXx")
        if not has_capital:
            return bool(self.people) and key_of(token.text) in self.people and _may_lack_capital(token)
        if token.ent_type_ in NON_NAME_LABELS:
            return False
        if "`" in token.text or (token.lower_ in STOP_WORDS and not (token.is_upper and len(token) > 1)):
            return False
        if not _starts_sentence(token):
            is_noun = token.pos_ in ("PROPN", "NOUN")
            return is_noun or token.ent_type_ in KIND_BY_LABEL or _is_unknown_word(token)
        if token.lower_ in PLEASANTRIES or token.is_stop:
            return False
        if key_of(token.text) in self.known:
            return True
        if _is_exclamation(token):
            return False
        if _is_unknown_word(token):
            return True
        following = token.doc[token.i + 1 : token.i + 2].text
        if token.pos_ == "PROPN":
            acts = token.dep_ in ("nsubj", "poss") and token.head.pos_ != "AUX"
            goes_on = following[:1].isupper() or following.isdigit()
            return acts or not token.is_title or goes_on or not _is_in_dictionary(token)
        return token.pos_ == "NOUN" and following.isdigit()


def _starts_sentence(token: "Token") -> bool:
    return token.i == 0 or bool(token.is_sent_start) or token.nbor(-1).text in OPENING_MARKS


def _is_exclamation(token: "Token") -> bool:
    """It opens a sentence and has no part in it: "Phew, that was close". No dictionary has all of those."""
    stands_alone = token.doc[token.i + 1 : token.i + 2].text in AFTER_EXCLAMATION and _starts_sentence(token)
    has_part = token.dep_.startswith("nsubj") or token.conjuncts or token.ent_type_ in PLACE_LABELS
    return stands_alone and not has_part


def _may_lack_capital(token: "Token") -> bool:
    if token.is_stop or not (token.is_lower and token.is_alpha):
        return False
    is_proper = token.pos_ == "PROPN" and token.dep_ != "compound"  # not "max" in "max size"
    return is_proper or _is_unknown_word(token)


def _is_introduced(token: "Token") -> bool:
    """A name, though it has no capital: "my sister priya"."""
    before = [word.lower_ for word in token.doc[max(token.i - 3, 0) : token.i]]
    follows = bool({"my", "our"} & set(before[:-1])) and before[-1] in ANIMATE - MAY_BE_FIRMS
    return follows and token.lower_ not in PLEASANTRIES


def _inside_titles(sentence: "Span", marked: set[int]) -> set[int]:
    """The small words of "Code of Conduct", and all those of a title in quotation marks."""
    inside = set()
    for match in TITLE.finditer(sentence.text):
        if not (span := sentence.char_span(*match.span("quoted" if match["quoted"] else 0))):
            continue
        ends = span[0], span[-1]
        is_ordinary = all(end.i in marked and _is_in_dictionary(end) for end in ends)
        is_of_name = len(span) == 3 and (span[-1].ent_type_ in KIND_BY_LABEL or span[0].ent_type_ == "PERSON")
        if match["quoted"] or (is_ordinary and not is_of_name):  # but not "President of France"
            inside |= {token.i for token in span}
    return inside


def _is_in_dictionary(token: "Token") -> bool:
    forms = {token.lower_, token.lower_.removesuffix("s"), token.lemma_.lower()}
    return bool(forms & parser.dictionary()) or token.lower_ in parser.irregular_forms()


def _is_unknown_word(token: "Token") -> bool:
    """No dictionary has it, whatever the tagger makes of it."""
    is_formed = token.tag_ in ("UH", "NNS") or token.lower_.endswith(("ing", "ed", "ly")) or len(token) < 4
    return token.is_alpha and not (_is_in_dictionary(token) or is_formed or token.is_stop)


def kind_of(run: "Span") -> str:
    """The parser's guess."""
    labelled = KIND_BY_LABEL.get(run[-1].ent_type_, CONCEPT)
    if not all(token.is_title or token.text in PARTICLES for token in run) or len(run) > 4:
        return CONCEPT if labelled == PERSON else labelled
    root = run.root
    acts = root.dep_ == "nsubj" and root.head.lemma_ in HUMAN_VERBS
    if key_of(run[0].text) in TITLES or (acts and (labelled == CONCEPT or _is_unknown_word(run[0]))):
        return PERSON
    if labelled != PERSON and len(run) == 1 and root.dep_ == "nsubj" and _is_unknown_word(root):
        return CONCEPT  # spaCy takes a first name that it does not know for a firm or a place
    return labelled


def _concepts(sentence: "Span") -> list[Name]:
    """Compound nouns, such as "load balancer": a single noun is too common to tie two facts together."""
    names = []
    for token in sentence[1:]:
        before = token.nbor(-1)
        is_compound = before.dep_ == "compound" and before.head == token and token.dep_ != "compound"
        if is_compound and not before.n_lefts and all(_is_plain_noun(noun) for noun in (before, token)):
            names.append(Name(f"{before.lower_} {token.lemma_}"))
    return names


def _is_plain_noun(token: "Token") -> bool:
    is_plain = token.pos_ == "NOUN" and token.is_alpha and token.is_lower and len(token) > 2
    is_filler = token.lower_ in PLEASANTRIES and not _is_in_dictionary(token)  # "mushrooms lol"
    return is_plain and not is_filler and token.lemma_ not in VAGUE_NOUNS and not token.ent_type_


def _is_month_in_date(token: "Token") -> bool:
    """The "Jan" of "15 Jan" is nobody, whatever the parser says."""
    before = token.doc[max(token.i - 1, 0) : token.i].text_with_ws
    return token.lower_ in SHORT_MONTHS and bool(DAY_BEFORE.search(before))
