from dataclasses import dataclass, field
from typing import Literal

from memory.models import Memory

BEARS_ON = 0.58  # the relevance from which a statement belongs on a page; the best reach about 1.3


@dataclass(frozen=True)
class Statement:
    """A memory that a page may use, with the facts that it rests on, the first its wording."""

    memory: Memory
    facts: list[Memory]
    relevance: float
    is_titled_for_it: bool = False  # its source's title or chapter names the question's topic
    names_topic: bool = False  # its own words do

    @property
    def own_facts(self) -> list[Memory]:
        """Without those of the earlier state that it replaced."""
        return [fact for fact in self.facts if self.memory.valid_until or not fact.valid_until] or self.facts


@dataclass(frozen=True)
class Standing:
    """A block that is on the page now."""

    id: str
    text: str
    is_pinned: bool = False
    statements: list[Statement] = field(default_factory=list)  # those that it cites and that still stand


@dataclass(frozen=True)
class Brief:
    question: str
    statements: list[Statement]  # most relevant first
    max_tokens: int
    page: list[Standing] = field(default_factory=list)
    # The keys of memories not to write of: a person removed them, or a pinned block speaks for them.
    withheld: frozenset[int] = frozenset()


@dataclass(frozen=True)
class DraftBlock:
    text: str
    statements: list[Statement] = field(default_factory=list)


@dataclass(frozen=True)
class Edit:
    op: Literal["add", "replace", "remove"]
    block: str  # the block to replace or remove, or to add after; blank adds at the top
    text: str = ""
    statements: list[Statement] = field(default_factory=list)
    cites_unseen: bool = False  # it also named a statement that it was not shown
