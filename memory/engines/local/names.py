"""Find the names in a sentence. spaCy misses some and mislabels others, so its finds are only a start."""

import re
from itertools import groupby
from typing import TYPE_CHECKING

from memory.engines.contract.extract import Name
from memory.models import Entity
from memory.terms import STOP_WORDS

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

KINDS = {"PERSON": Entity.Kind.PERSON, "ORG": Entity.Kind.ORGANISATION, "PRODUCT": Entity.Kind.PRODUCT}
KINDS |= dict.fromkeys(["GPE", "LOC", "FAC"], Entity.Kind.PLACE)
NOT_NAMES = {"DATE", "TIME", "MONEY", "PERCENT", "QUANTITY", "ORDINAL"}
IDENTIFIER = re.compile(r"\b(?:[A-Z]{2,}[-_]\d+|[a-z]+(?:_[a-z0-9]+)+)\b")
LONGEST_NAME = 80


def names_in(sentence: "Span") -> list[Name]:
    names = [Name(match[0]) for match in IDENTIFIER.finditer(sentence.text)]
    for is_name, run in groupby(sentence, _is_part_of_name):
        tokens = list(run)
        text = sentence.doc[tokens[0].i : tokens[-1].i + 1].text
        if is_name and len(text) > 1 and not any(text in name.text for name in names):
            names.append(Name(text, KINDS.get(tokens[-1].ent_type_, Entity.Kind.CONCEPT)))
    return [name for name in names if len(name.text) <= LONGEST_NAME]


def _is_part_of_name(token: "Token") -> bool:
    if token.is_digit:  # Invoice 7741
        before = token.doc[max(token.i - 1, 0)]
        return before.is_title and before.pos_ in ("PROPN", "NOUN") and before.ent_type_ != "DATE"
    if token.ent_type_ in NOT_NAMES or not token.text[0].isupper() or not token.text[-1:].strip("`"):
        return False
    if token.lower_ in STOP_WORDS and not (token.is_upper and len(token) > 1):
        return False
    if token.pos_ == "PROPN" or token.ent_type_ in KINDS:
        return True
    following = token.doc[token.i + 1 : token.i + 2]
    return token.pos_ == "NOUN" and (not token.is_sent_start or following.text.isdigit())
