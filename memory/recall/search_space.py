"""The memories that one recall searches, and the cheapest way to reach them."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.core.cache import cache
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Coalesce

from memory import index
from memory.index import sql, totals, vectors
from memory.models import Evidence, Memory
from memory.scope import Scope

STATISTICS_CACHE_SECONDS = 300  # a large bank's figures move slowly, so each process keeps them a while
USUAL_COUNT = 200  # of nearest memories that a search asks for

KEYS_AND_LENGTH_SQL = """
    SELECT array_agg(id), avg(term_count)::float
    FROM (SELECT id, term_count FROM {memories} AS memory LIMIT %s) AS some_of_them
"""
COUNT_SQL = "SELECT count(*) FROM (SELECT FROM {memories} AS memory LIMIT %s) AS some_of_them"


@dataclass(frozen=True)
class SearchSpace:
    scope: Scope
    as_of: datetime | None
    by_key: str  # a subquery of them all, for a statement that goes on to name their keys
    keys: frozenset[int] | None  # all of them, when they are few enough to scan, so that none is missed
    size: int  # their number; when they are many, that of the bank's memories
    average_length: float  # in terms
    is_scanned: bool = True  # whether comparing all their vectors is quicker than a walk of the bank's index

    @classmethod
    def of(cls, scope: Scope, as_of: datetime | None) -> "SearchSpace":
        memories, bank = _subquery(scope, as_of), scope.bank.pk
        cache_key = f"large-{bank}-{hash(memories)}"
        if not (statistics := cache.get(cache_key)):
            scanned = _for_scanning(scope, memories)
            statement = KEYS_AND_LENGTH_SQL.format(memories=scanned)
            [(keys, length)] = sql.rows(statement, index.EXACT_SEARCH_LIMIT + 1)
            if len(keys := keys or []) <= index.EXACT_SEARCH_LIMIT:
                return cls(scope, as_of, memories, frozenset(keys), len(keys), length or 1)
            limit = vectors.scan_limit(size := totals.size_of(scope.bank), USUAL_COUNT)
            [[count]] = sql.rows(COUNT_SQL.format(memories=scanned), limit)
            statistics = size, length or 1, count < limit
            cache.set(cache_key, statistics, STATISTICS_CACHE_SECONDS)
        return cls(scope, as_of, memories, None, *statistics)

    @cached_property
    def key_array(self) -> str:
        """Its `keys`, as SQL."""
        return f"'{sql.array_of(self.keys or ())}'::bigint[]"

    def memories(self, condition: str = "true") -> str:
        """A subquery of the memories in the space, for a statement that does not name their keys."""
        if self.keys is not None:
            return f"(SELECT * FROM memory_memory WHERE id = ANY({self.key_array}) AND {condition})"
        if self.is_scanned:
            return f"(SELECT * FROM {_for_scanning(self.scope, self.by_key)} AS memory WHERE {condition})"
        return f"(SELECT * FROM {self.by_key} AS memory WHERE bank_id = {self.scope.bank.pk} AND {condition})"

    def includes(self, column: str) -> str:
        """SQL that is true when a column holds one of their keys. OFFSET 0 makes it one look-up a row."""
        if self.keys is not None:
            return f"{column} + 0 = ANY({self.key_array})"
        return f"EXISTS (SELECT FROM {self.by_key} AS space WHERE space.id = {column} OFFSET 0)"

    def first_included(self, keys: list[int], count: int) -> list[int]:
        """The first `count` of these keys that are in the space."""
        if self.keys is not None:
            return [key for key in keys if key in self.keys][:count]
        statement = f"SELECT key FROM unnest(%s::bigint[]) AS key WHERE {self.includes('key')} LIMIT %s"
        return [key for [key] in sql.rows(statement, sql.array_of(keys), count)]


def _for_scanning(scope: Scope, by_key: str) -> str:
    """The same memories, for a statement that reads them all.

    Tags and bank are applied first and apart. PostgreSQL takes the scope's other conditions to be so dear
    that it would read all of a large bank's index entries, to spare a few rows.
    """
    if not scope.groups:
        return f"(SELECT * FROM {by_key} AS memory WHERE bank_id = {scope.bank.pk})"
    tagged = sql.subquery(Memory.objects.filter(scope.tags(), bank=scope.bank))
    return by_key.replace("FROM memory_memory", f"FROM ({tagged} OFFSET 0) AS memory_memory", 1)


def _subquery(scope: Scope, as_of: datetime | None) -> str:
    memories = scope.memories_for_pk_lookup().filter(
        profile_of=None
    )  # a profile comes with its entity, not as a result
    if as_of:
        # A belief began to hold with the first of its facts; what has no time at all always held.
        facts = Evidence.objects.filter(belief=OuterRef("pk"), supports=True, belief__is_pattern=False)
        earlier = facts.alias(since=Coalesce("fact__occurred_start", "fact__mentioned_at"))
        memories = memories.alias(since=Coalesce("occurred_start", "mentioned_at")).filter(
            Q(since=None) | Q(since__lte=as_of) | Exists(earlier.filter(since__lte=as_of)),
            Q(valid_until=None) | Q(valid_until__gt=as_of),
        )
    return sql.subquery(memories)
