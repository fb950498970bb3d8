"""Tell whether two memories repeat each other. Every engine is held to this."""

import re
from datetime import date

from memory.models import Memory
from memory.text import statements
from memory.text.layout import Layout
from memory.text.terms import normalised_words, terms_of

MIN_SELF_CONTAINED_TERMS = 8  # terms; so long a sentence means the same under any title
YEAR_OR_VERSION = re.compile(r"\b(?:(?:19|20)\d\d|v\d[\d.]*)\b")


def are_twins(one: Memory, other: Memory) -> bool:
    """Whether they have the same words, about the same thing."""
    return _have_same_words(one, other) and may_be_one_belief(one, other)


def day_of_event(memory: Memory) -> date | None:
    """The day on which an undated event was told of. "Took 10 mg" on another day is another event."""
    if memory.occurred_start or not memory.mentioned_at or not statements.is_event(Layout.of(memory).body):
        return None
    return memory.mentioned_at.date()


def is_recurrence(one: Memory, other: Memory) -> bool:
    """Whether the same words tell of events on two days."""
    return _have_same_words(one, other) and len({day_of_event(one), day_of_event(other)} - {None}) == 2


def _have_same_words(one: Memory, other: Memory) -> bool:
    return normalised_words(Layout.of(one).statement) == normalised_words(Layout.of(other).statement)


def have_same_headings(one: Layout, other: Layout) -> bool:
    """Whether their headings agree, apart from years and versions. Having none agrees with any."""
    headings = (YEAR_OR_VERSION.sub("", " ".join(layout.headings)) for layout in (one, other))
    first, second = map(normalised_words, headings)
    return first == second or not (first and second)


def may_be_one_belief(one: Memory, other: Memory) -> bool:
    """Whether their times and headings allow them to be about the same thing."""
    if one.occurred_start and other.occurred_start and one.occurred_start != other.occurred_start:
        return False  # the same thing, done twice
    new, old = Layout.of(one), Layout.of(other)
    if "field" in (new.kind, old.kind):
        return new.headings == old.headings
    if have_same_headings(old, new) or len(terms_of(new.statement)) >= MIN_SELF_CONTAINED_TERMS:
        return True
    return new.kind == "sentence" and statements.has_named_subject(new.body)
