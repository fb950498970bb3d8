from dataclasses import dataclass, field
from datetime import datetime

from memory.layout import Layout
from memory.models import Entity, Memory
from memory.segments import Segment
from memory.times import Period


@dataclass(frozen=True)
class Passage:
    """A chunk, with what is needed to understand it."""

    start: int  # in the part's text, like the segments and the spans of drafts
    text: str
    segments: list[Segment]
    context: str
    said_at: datetime | None


@dataclass(frozen=True)
class Name:
    text: str
    kind: str = Entity.Kind.CONCEPT
    is_exact: bool = False  # it is the entity of just this name, and no other that is like it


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
