"""Statements: memories as a page or an answer uses them. Refresh and reflect both build on this."""

from dataclasses import dataclass

from memory.models import Memory

MIN_PAGE_RELEVANCE = 0.58  # from here, a statement belongs on a page; the best reach about 1.3


@dataclass(frozen=True)
class Statement:
    """A memory that a page may use, with the facts that it rests on, the first its wording."""

    memory: Memory
    facts: list[Memory]
    relevance: float

    @property
    def key(self) -> int:
        return self.memory.pk

    @property
    def is_relevant(self) -> bool:
        return self.relevance >= MIN_PAGE_RELEVANCE

    @property
    def own_facts(self) -> list[Memory]:
        """Without those of the earlier state that it replaced."""
        return [fact for fact in self.facts if self.memory.valid_until or not fact.valid_until] or self.facts
