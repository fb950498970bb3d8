"""The memories that one recall searches, and the cheapest way to reach them."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.core.cache import cache
from django.db.models import Avg, Count, Exists, OuterRef, Q
from django.db.models.functions import Coalesce

from memory import index
from memory.models import Evidence, Memory
from memory.models.memories import MemoryQuerySet
from memory.scope import Scope

STATISTICS_SECONDS = 300  # a large bank's figures move slowly, so each process keeps them a while


@dataclass(frozen=True)
class Ground:
    scope: Scope
    as_of: datetime | None
    bank_size: int
    average_length: float  # of the bank's memories, in terms
    keys: list[int] | None = None  # all of them, when they are a small corner of a large bank

    @classmethod
    def survey(cls, scope: Scope, as_of: datetime | None) -> "Ground":
        ground = cls(scope, as_of, *_statistics(scope))
        if ground.is_small or not index.is_small(ground.memories()):
            return ground
        return replace(ground, keys=list(ground.memories().values_list("pk", flat=True)))

    @property
    def is_small(self) -> bool:
        """Small enough to scan, so that nothing is missed."""
        return self.keys is not None or self.bank_size <= index.EXACT_SEARCH_LIMIT

    def memories(self) -> MemoryQuerySet:
        if self.keys is not None:
            return Memory.objects.filter(index.among(self.keys))
        return self._holding(self.scope.memories())

    def by_key(self) -> MemoryQuerySet:
        return self._holding(self.scope.by_key())

    def includes(self, column: str) -> tuple[str, list[Any]]:
        """An SQL condition on a column of memories' keys. OFFSET 0 makes it one look-up for each row."""
        if self.keys is not None:
            return f"{column} = ANY(%s::bigint[])", [index.array_of(self.keys)]
        sql, values = self.by_key().values("pk").query.sql_with_params()
        return f"EXISTS (SELECT FROM ({sql}) AS ground (id) WHERE ground.id = {column} OFFSET 0)", [*values]

    def _holding(self, memories: MemoryQuerySet) -> MemoryQuerySet:
        memories = memories.filter(profile_of=None)  # a profile comes with its entity, not as a result
        if not self.as_of:
            return memories
        # A belief began to hold with the first of its facts; what has no time at all always held.
        facts = Evidence.objects.filter(belief=OuterRef("pk"), supports=True)
        earlier = facts.alias(since=Coalesce("fact__occurred_start", "fact__mentioned_at"))
        return memories.alias(since=Coalesce("occurred_start", "mentioned_at")).filter(
            Q(since=None) | Q(since__lte=self.as_of) | Exists(earlier.filter(since__lte=self.as_of)),
            Q(valid_until=None) | Q(valid_until__gt=self.as_of),
        )


def _statistics(scope: Scope) -> tuple[int, float]:
    key = f"size-{scope.bank.pk}"
    if not (figures := cache.get(key)):
        found = (
            Memory.objects.filter(bank=scope.bank).valid().aggregate(size=Count("*"), mean=Avg("term_count"))
        )
        figures = found["size"], float(found["mean"] or 1)
        if found["size"] > index.EXACT_SEARCH_LIMIT:
            cache.set(key, figures, STATISTICS_SECONDS)
    return figures
