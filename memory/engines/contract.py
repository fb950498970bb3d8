"""The language tasks: what each is given, and what it proposes. The server checks every proposal."""

from dataclasses import dataclass, field
from datetime import datetime

from memory.layout import Layout
from memory.models import Entity, Memory
from memory.segments import Segment
from memory.times import Period

# Extract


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


# Consolidate


@dataclass(frozen=True)
class Case:
    """A new fact, and what it may be one belief with: observations, and facts before it in its batch."""

    fact: Memory
    neighbours: list[Memory]


@dataclass(frozen=True)
class Verdict:
    fact: Memory
    joins: Memory | None = None  # one of the case's neighbours; with none, the fact founds an observation
    rewords: bool = False  # the fact says it better than the observation did


# Write

BEARS_ON = 0.58  # the relevance from which a statement belongs on a page; the best reach about 1.3


@dataclass(frozen=True)
class Statement:
    """A memory that a page may use, with the facts that it rests on, the first its wording."""

    memory: Memory
    facts: list[Memory]
    relevance: float
    is_titled_for_it: bool = False  # its source's title names the question's topic


@dataclass(frozen=True)
class Brief:
    question: str
    statements: list[Statement]  # most relevant first
    max_tokens: int


@dataclass(frozen=True)
class DraftBlock:
    text: str
    statements: list[Statement] = field(default_factory=list)
