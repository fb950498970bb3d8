"""Read the grammar of a statement: how many things it says, of whom, and whether it tells of an event."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from memory.inference import parse

if TYPE_CHECKING:
    from spacy.tokens import Doc

MAX_TEXT_LENGTH = 600  # characters
ASIDE = re.compile(r"\s*\([^()]*\)|^[A-Z][\w .'-]{0,30}: ")  # brackets, and a speaker's name
WORD = re.compile(r"(?<!\S)[^\W\d]+[.,:;!?]?(?!\S)")
MIN_PHRASE_WORDS = 3
# A second sentence that does not go on about the first: "rent 900. two flatmates"
NEXT_SENTENCE = re.compile(r" [a-z\d]\w+[.;] (?!(?i:it|this|that|they|he|she)\b)\S+ \S")
# "Ida moved to Lima", said on two days, tells of one move.
DONE_ONCE = frozenset(
    """move relocate switch migrate change replace rename upgrade downgrade promote join become hire start
    stop quit leave sell cancel resign retire graduate marry divorce""".split()
)


def says_several_things(text: str) -> bool:
    """Whether it has a second main clause, which may stay true when the first does not."""
    verbs = [sentence.root for sentence in _parsed(text).sents]
    return any(
        other.pos_ in ("VERB", "AUX") and any(other.rights) for verb in verbs for other in verb.conjuncts
    )


def lists_things(text: str) -> bool:
    """Whether it says of its subject "A and B", "A, B, C" or "A. B". In chat, parsing misses these."""
    doc = _parsed(text)
    subjects = {word.i for token in doc if token.dep_.startswith("nsubj") for word in token.subtree}
    words = [token.lower_ for token in doc if token.i not in subjects]
    return bool({"and", "&", "+"} & set(words) or words.count(",") > 1 or NEXT_SENTENCE.search(doc.text))


def is_fragment(text: str) -> bool:
    """Whether written words state nothing alone: a lead-in, a title, a section's number or a short field."""
    if text.endswith(":"):
        return True
    is_title = not re.search(r"[\d:]|[.!?]\W*$", text)
    if not is_title and len(WORD.findall(text)) >= MIN_PHRASE_WORDS:
        return False
    return not any(token.pos_ in ("VERB", "AUX") and token.is_alpha for token in _parsed(text))


def has_named_subject(text: str) -> bool:
    return any(token.dep_.startswith("nsubj") and token.pos_ == "PROPN" for token in _parsed(text))


@lru_cache(maxsize=4096)
def is_event(text: str) -> bool:
    """Whether a statement only tells of something that was done, and so can be done again."""
    if not (doc := _parsed(text)):
        return False
    verb = next(doc.sents).root
    if verb.i == 0:  # without a subject, the parser takes "Took 10 mg" for an order
        verb = parse([f"I {verb.lower_}{doc.text[len(verb) :]}"])[0][1]
    is_past = verb.pos_ == "VERB" and verb.tag_ in ("VBD", "VBN")
    return is_past and all(token.pos_ != "AUX" for token in verb.lefts) and verb.lemma_ not in DONE_ONCE


@lru_cache(maxsize=256)
def _parsed(text: str) -> "Doc":
    return parse([ASIDE.sub(" ", text[:MAX_TEXT_LENGTH]).replace("’", "'").strip()])[0]
