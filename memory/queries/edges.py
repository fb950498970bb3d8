"""The four kinds of link among some memories. Those by entity and by time are worked out, never stored."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise

from memory.models import Link, Memory
from memory.queries.results import EntitiesByMemory

MAX_TEMPORAL_GAP = timedelta(days=7)


@dataclass(frozen=True)
class Edge:
    kind: str
    source: int
    target: int
    weight: float = 1
    entity: str = ""


def links_among(memories: list[Memory], entities: EntitiesByMemory) -> list[Edge]:
    keys = [memory.pk for memory in memories]
    stored = Link.objects.filter(source__in=keys, target__in=keys).order_by("pk")
    return [
        *(Edge(*row) for row in stored.values_list("kind", "source", "target", "weight")),
        *_by_entity(keys, entities),
        *_by_time(memories),
    ]


def _by_entity(keys: list[int], entities: EntitiesByMemory) -> Iterator[Edge]:
    """A chain through the memories that name an entity: every pair would be their number squared."""
    chains = defaultdict(list)
    for key in sorted(keys):
        for name, entity in entities[key].items():
            chains[entity].append((key, name))
    for chain in chains.values():
        yield from (Edge("entity", one, other, entity=name) for (one, name), (other, _) in pairwise(chain))


def _by_time(memories: list[Memory]) -> Iterator[Edge]:
    facts = (memory for memory in memories if memory.is_fact)
    timed = sorted((time, fact.pk) for fact in facts if (time := fact.occurred_start or fact.mentioned_at))
    for (earlier, one), (later, other) in pairwise(timed):
        if later - earlier < MAX_TEMPORAL_GAP:
            yield Edge("temporal", one, other, 1 - (later - earlier) / MAX_TEMPORAL_GAP)
