"""What a document's headings say: its subject, or only the part that a passage plays in it."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from memory.text.terms import terms_of

# Documents put what holds under headings like the first, how they came to it under the second, and what
# came before and after it under the others.
CONCLUDES = re.compile(
    r"\b(decisions?|summary|conclusions?|outcome|resolution|recommendations?|tl;dr)\b", re.I
)
DELIBERATES = re.compile(
    r"\b(alternatives|options|considered|status|examples?|references|links|attendees|agenda|contents)\b", re.I
)
PRECEDES = re.compile(r"\b(context|background|problem|motivation)\b", re.I)
SURROUNDS = re.compile(rf"{PRECEDES.pattern}|\b(rationale|consequences)\b", re.I)
# Words that say what sort of document or section it is, and not what it is about.
GENERIC_WORDS = """about action agenda appendix architecture attendee background change consequence content
    context decision definition detail document faq general guide handbook infrastructure introduction
    item location management manual meeting minute misc naming new next note outline overview policy
    process proposal purpose question readme record scope status step strategy structure summary sync
    update usage use weekly"""


@cache
def generic_terms() -> set[str]:
    return set(terms_of(GENERIC_WORDS))


@lru_cache(maxsize=4096)
def is_generic(heading: str) -> bool:
    """Whether a heading could stand in a document on any subject."""
    plays_part = any(pattern.search(heading) for pattern in (CONCLUDES, DELIBERATES, SURROUNDS))
    return (plays_part and len(heading.split()) <= 3) or set(terms_of(heading)) <= generic_terms()


def subject_at(headings: list[str]) -> int:
    """Which heading names what a passage is about: its chapter's, or else its document's."""
    return 1 if len(headings) > 1 and not is_generic(headings[1]) else 0


def unnumbered(heading: str) -> str:
    text = re.sub(r"^\d+(?:\.\d+)*[.):]\s+|^\d+(?:\.\d+)+\s+", "", heading).strip(" :")
    return text[:1].upper() + text[1:]


def is_decision(path: Sequence[str]) -> bool:
    """Whether these headings, below a title, lead to what a decision record decides."""
    return bool(path) and path[0].casefold() in ("decision", "decisions", "decision outcome")


def is_status(path: Sequence[str]) -> bool:
    return bool(path) and path[0].casefold() == "status"


def is_decision_record(paths: Sequence[Sequence[str]]) -> bool:
    """Whether a document with these paths below its title keeps to the form of a decision record."""
    has_context = any(path and path[0].casefold().startswith("context") for path in paths)
    return any(map(is_decision, paths)) and (has_context or any(map(is_status, paths)))
