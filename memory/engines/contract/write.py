from dataclasses import dataclass, field

from memory.models import Memory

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
