from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from banks.models import Bank, Directive
from memory.models import Memory

Kind = Literal["mental model", "opinion", "observation", "fact", "passage"]
LAYERS: tuple[Kind, ...] = ("mental model", "opinion", "observation", "fact", "passage")


@dataclass(eq=False)
class Source:
    """Something that an answer may cite: part of a mental model, a memory, or the passage around a fact."""

    kind: Kind
    text: str
    fit: float  # the reranker's logit: how well it answers what was searched for
    facts: list[Memory]  # those that it rests on
    memory: Memory | None = None
    model_id: str = ""
    title: str = ""  # the mental model's name
    question: str = ""  # the one that the mental model answers
    number: int = 0  # by which a draft cites it
    is_stale: bool = False  # newer facts may bear on it; they are among the sources
    is_challenged: bool = False
    rivals: list["Source"] = field(default_factory=list)  # what says otherwise, with nobody's ruling yet

    @property
    def replaced_at(self) -> datetime | None:
        return self.memory.valid_until if self.memory else None


@dataclass(frozen=True)
class Inquiry:
    bank: Bank
    question: str
    context: str
    directives: list[Directive]  # highest priority first
    max_tokens: int


@dataclass(frozen=True)
class Judgement:
    """An opinion as an engine proposes it. The server decides what is stored, and how confident it is."""

    text: str
    reasons: str
    supporting: list[Memory]
    opposing: list[Memory]
    updates: Memory | None = None


@dataclass(frozen=True)
class Draft:
    text: str  # cites sources as [1]
    cited: list[Source] = field(default_factory=list)  # in the order of those marks
    judgement: Judgement | None = None
    refused_under: list[Directive] = field(default_factory=list)
