"""Find what has replaced a statement, or likely has."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from memory import index
from memory.index import sql
from memory.models import Conflict, Evidence, Memory
from memory.scope import Scope

LAST_IN_CHAIN_SQL = """
    WITH RECURSIVE chain (first, id, next) AS (
        SELECT id, id, superseded_by_id FROM memory_memory WHERE id = ANY(%s::bigint[])
        UNION
        SELECT first, memory.id, superseded_by_id FROM chain
        JOIN memory_memory AS memory ON memory.id = next
    ) SELECT first, id FROM chain WHERE next IS NULL
"""


class Successor(NamedTuple):
    memory: Memory  # an observation
    is_sure: bool  # if not, the older statement stands too, and may be outdated


def successors_of(memories: Iterable[Memory], scope: Scope | None = None) -> dict[int, Successor]:
    """By the key of each fact or observation that was or likely was replaced: the one that holds now.

    A successor has the tags of the observation that it replaced. Give a scope wherever it will be shown.
    """
    steps = next_beliefs([memory.pk for memory in memories])
    if not steps:
        return {}
    last = dict(sql.rows(LAST_IN_CHAIN_SQL, sql.array_of({key for key, _ in steps.values()})))
    visible = scope.visible() if scope else Memory.objects.all()
    found = visible.valid().defer("embedding").in_bulk(last.values())
    return {
        key: Successor(found[last[newer]], is_sure)
        for key, (newer, is_sure) in steps.items()
        if last.get(newer) in found
    }


def next_beliefs(keys: Collection[int]) -> dict[int, tuple[int, bool]]:
    """For each fact or observation: the key of the next observation in its place, and if that is sure."""
    backing = Evidence.objects.filter(index.among(keys, "fact"), supports=True)
    beliefs = [*backing.values_list("fact", "belief"), *((key, key) for key in keys)]
    older = {belief for _, belief in beliefs}
    likely = Conflict.objects.likely_changes().filter(index.among(older, "standing"))
    likely = likely.order_by("contrary__mentioned_at", "pk")
    steps = {old: (new, False) for old, new in likely.values_list("standing", "contrary")}
    superseded = Memory.objects.filter(index.among(older), superseded_by__isnull=False)
    steps |= {old: (new, True) for old, new in superseded.values_list("pk", "superseded_by")}
    return {key: steps[belief] for key, belief in beliefs if belief in steps}
