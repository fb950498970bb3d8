from dataclasses import dataclass

from memory.models import Memory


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
