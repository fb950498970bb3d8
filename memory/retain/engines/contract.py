"""What both engines are given, and what they give back."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from memory.entities.recognition import Name
from memory.models import Entity, Memory
from memory.support import Refused
from memory.text.layout import Layout
from memory.text.segments import Segment
from memory.text.times import Period


@dataclass(frozen=True)
class UserName:
    name: str
    is_borrowed: bool  # from something that a user said, and not from the item's own context
    given_at: int | None  # where this passage gives it, in the part's text


class KnownEntity(NamedTuple):
    entity: Entity
    fact: Memory  # a recent one that names it


@dataclass(frozen=True)
class Background:
    """What only an LLM can use."""

    before: str = ""  # the end of the text before the chunk
    metadata: dict[str, str] = field(default_factory=dict)
    known: list[KnownEntity] = field(default_factory=list)


@dataclass(frozen=True)
class Passage:
    """A chunk, with what is needed to understand it."""

    start: int  # in the part's text, like the segments and the spans of drafts
    text: str
    segments: list[Segment]
    context: str
    said_at: datetime | None
    user: UserName | None = None
    asked: str = ""  # the question with which another speaker ended the item before
    background: Background = field(default_factory=Background)


@dataclass
class DraftFact:
    layout: Layout
    start: int
    end: int
    type: str = Memory.Type.WORLD
    speaker: str = ""
    names: list[Name] = field(default_factory=list)
    occurred: Period | None = None
    cue: str = ""  # the question that it answers
    is_lasting: bool = True
    cause: int | None = None  # the index of the draft that caused it, in the same passage's list


@dataclass(frozen=True)
class Extracted:
    """The facts of one passage."""

    facts: list[DraftFact]
    corrections: Counter[str] = field(default_factory=Counter)  # of an LLM's proposals, counted by kind
    refusals: list[Refused] = field(default_factory=list)  # for the curator; they do not yet name the chunk
