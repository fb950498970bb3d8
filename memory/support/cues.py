"""Signs of the mistakes that an entailment model overlooks. None decides alone: training weighs them."""

import re
from collections.abc import Iterable
from itertools import combinations
from typing import TYPE_CHECKING

from memory.inference import parse
from memory.support.pieces import Piece
from memory.text.terms import terms_of
from memory.text.times import NUMBERS

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

NUMBER = re.compile(r"(\d+(?:[.,]\d+)*)(k\b| grand\b)?")
ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()
NUMBER_WORDS = {word: value for word, value in NUMBERS.items() if value > 1 and word.isalpha()}
NUMBER_WORDS |= {word: value for value, word in enumerate(ORDINALS, 1) if value > 1} | {"twice": 2}
CLAUSE_END = re.compile(r"(?<=[.!?;])\s+(?!\(Said)|, (?:but|and|so) ")
# Kinds of word that a claim should keep from the clause that it rests on.
MARKERS = {
    "denial": r"no|not|never|nothing|nobody|none|cannot|without|nope|nah|\w+n't",
    "plan": r"will|would|might|may|should|going to|gonna|\w+'ll|next|tomorrow|due|"
    r"(?:plan|hop|want|intend|aim|consider|propos|expect|think|suggest)\w*",
    "condition": r"if|unless|only|provided|subject to|except|until|depending",
}
SUBJECTS = ("nsubj", "nsubjpass")
PAST = ("VBD", "VBN")


def cues_of(piece: Piece) -> dict[str, float]:
    terms = set(terms_of(piece.text))
    known = {term for line in piece.lines for term in line.terms}
    clauses = [clause for line in piece.chosen for clause in CLAUSE_END.split(line.text)]
    claim, premise = parse([piece.text, piece.premise])
    names = _names(claim)
    closest = max(clauses, key=lambda clause: len((terms - set(names)) & set(terms_of(clause))))
    source = " ".join(line.text for line in piece.lines)
    cues = {
        "new name": bool(new_names(claim, source)),
        "new number": bool(_numbers(piece.text) - _numbers(source)),
        "new terms": len(terms - known) / (len(terms) + 1),
        "order turned": any(_is_order_turned(names, clause) for clause in clauses),
        "other subject": _has_other_subject(claim, premise),
        "verb made past": _is_made_past(claim, premise),
        "clause made past": _tells_of_past(claim) and not _tells_of_past(parse([closest])[0]),
        "said later": any(line.day > piece.chosen[0].day for line in piece.chosen),
    }
    for kind, words in MARKERS.items():
        in_claim, in_source = (re.search(rf"\b(?:{words})\b", it, re.I) for it in (piece.text, closest))
        cues[f"{kind} lost"] = bool(in_source and not in_claim)
    cues["plan made past"] = cues["plan lost"] and _tells_of_past(claim)
    return {name: float(value) for name, value in cues.items()}


def new_names(claim: "Doc", source: str) -> list[str]:
    """The claim's names that the source has neither whole, nor shortened, nor as initials."""
    known = set(terms_of(source))
    short = set(re.findall(r"\b[A-Z][A-Za-z]{2,}\b", source))
    acronyms = re.findall(r"\b[A-Z]{2,}\b", source)
    initials, own_initials = ("".join(re.findall(r"\b\w", it)).upper() for it in (source, claim.text))
    return [
        token.text
        for token in filter(_is_name, claim)
        if not set(terms_of(token.text)) <= known
        and not any(token.text.startswith(word) for word in short)
        and not (token.is_upper and token.text in initials)
        and not any(acronym in own_initials and token.text[0] in acronym for acronym in acronyms)
    ]


def _is_name(token: "Token") -> bool:
    return token.text[0].isupper() and (token.pos_ == "PROPN" or not token.is_sent_start)


def _names(claim: "Doc") -> list[str]:
    """The terms of its names and numbers, in order."""
    words = [token.text for token in claim if _is_name(token) or token.like_num or token.lower_ == "user"]
    return list(dict.fromkeys(terms_of(" ".join(words))))


def _numbers(text: str) -> set[str]:
    found = {str(NUMBER_WORDS[word]) for word in re.findall(r"\w+", text.lower()) if word in NUMBER_WORDS}
    for digits, thousands in NUMBER.findall(text):
        found.add(digits.replace(",", "").lstrip("0") + ("000" if thousands else ""))
    return found


def _is_order_turned(names: list[str], clause: str) -> bool:
    places = {term: place for place, term in enumerate(terms_of(clause))}
    return any(first > second for first, second in combinations((places[n] for n in names if n in places), 2))


def _twins(verb: "Token", premise: "Doc") -> list["Token"]:
    return [token for token in premise if token.lemma_.lower() == verb.lemma_.lower()]


def _subject_terms(verbs: Iterable["Token"]) -> set[str]:
    subjects = [child for verb in verbs for child in verb.children if child.dep_ in SUBJECTS]
    return set(terms_of(" ".join(token.text for subject in subjects for token in subject.subtree)))


def _has_other_subject(claim: "Doc", premise: "Doc") -> bool:
    """Whether a verb that both have has subjects with no word in common."""
    for verb in (token for token in claim if token.pos_ == "VERB"):
        ours, theirs = _subject_terms([verb]), _subject_terms(_twins(verb, premise))
        if ours and theirs and not ours & theirs:
            return True
    return False


def _is_made_past(claim: "Doc", premise: "Doc") -> bool:
    """Whether it tells as done a verb that the source has, but never as done."""
    for verb in (token for token in claim if token.pos_ == "VERB" and _is_done(token)):
        if (twins := _twins(verb, premise)) and not any(map(_is_done, twins)):
            return True
    return False


def _is_done(verb: "Token") -> bool:
    return verb.tag_ in PAST and not any(child.tag_ in ("MD", "TO") for child in verb.children)


def _tells_of_past(doc: "Doc") -> bool:
    """Whether it has a verb in the past or the perfect."""
    return any(token.tag_ == "VBD" or (token.dep_ == "aux" and token.lemma_ == "have") for token in doc)
