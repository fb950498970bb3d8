"""Entities as one scope sees them: only through the facts that it may see."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations, groupby

from django.contrib.postgres.aggregates import ArrayAgg
from django.db.models import Count, Max, Min, QuerySet

from memory.entities.naming import fullest_name
from memory.models import Entity, Memory, Mention
from memory.scope import Scope

MAX_MENTIONS_PAIRED = 20_000  # the newest; a graph is a picture, and must not cost more as the bank grows
MAX_PAIRED_PER_FACT = 12


@dataclass(frozen=True)
class EntitySummary:
    entity: Entity
    name: str
    names: list[str]
    count: int
    first: datetime | None
    last: datetime | None


def mentions_in(scope: Scope) -> QuerySet[Mention]:
    facts = scope.visible().valid().filter(type__in=Memory.FACT_TYPES)
    return Mention.objects.filter(bank=scope.bank, memory__in=facts.values("pk"))


def mention_counts(mentions: QuerySet[Mention]) -> QuerySet:
    """A row for each entity, the most mentioned first."""
    return (
        mentions.values("entity")
        .annotate(
            count=Count("*"),
            names=ArrayAgg("name", distinct=True),
            first=Min("memory__mentioned_at"),
            last=Max("memory__mentioned_at"),
        )
        .order_by("-count", "entity")
    )


def summaries(scope: Scope, counted: QuerySet) -> list[EntitySummary]:
    """Turn rows of `mention_counts` into summaries."""
    rows = list(counted)
    entities = Entity.objects.in_bulk([row["entity"] for row in rows])
    return [
        # An entity's own name may come from a fact that a tag filter hides.
        EntitySummary(
            entity,
            fullest_name(row["names"]) if scope.groups else entity.name,
            *(row[column] for column in ("names", "count", "first", "last")),
        )
        for row in rows
        if (entity := entities.get(row["entity"]))
    ]


def co_mentions(scope: Scope) -> tuple[Counter[tuple[int, int]], dict[tuple[int, int], datetime]]:
    """How many facts name each two entities together, and when the last of them was mentioned."""
    newest_first = mentions_in(scope).order_by("-memory", "entity")
    rows = newest_first.values_list("memory", "memory__mentioned_at", "entity")
    counts: Counter[tuple[int, int]] = Counter()
    latest: dict[tuple[int, int], datetime] = {}
    for (_, time), named in groupby(rows[:MAX_MENTIONS_PAIRED], lambda row: row[:2]):
        for pair in combinations([row[2] for row in named][:MAX_PAIRED_PER_FACT], 2):
            counts[pair] += 1
            if time:
                latest[pair] = max(time, latest.get(pair, time))
    return counts, latest
