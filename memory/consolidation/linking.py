"""Link each new fact to its nearest few, for recall to walk."""

from django.db.models import QuerySet

from banks.models import Bank
from memory import index
from memory.index import sql
from memory.models import Fact, Link, Memory

MAX_LINKS = 3
MAX_CANDIDATES = 8  # those of a fact's own chunk are already beside it, and are passed over
MIN_LINK_COSINE = 0.7

NEAREST_IN_POOL_SQL = """
WITH pool (id, embedding) AS MATERIALIZED ({pool})
SELECT subject.id, near.id, -near.distance FROM memory_memory AS subject, LATERAL (
    SELECT id, embedding <#> subject.embedding AS distance FROM pool
    WHERE id <> subject.id ORDER BY distance, id DESC LIMIT %s
) AS near WHERE subject.id = ANY(%s)
"""


def nearest_to_each(
    subjects: list[Memory], pool: QuerySet[Memory], count: int, min_cosine: float
) -> dict[int, dict[int, float]]:
    """For each subject's key, the keys and cosines of the nearest in the pool. A small pool is read once."""
    found: dict[int, dict[int, float]] = {memory.pk: {} for memory in subjects}
    if index.is_small(pool):
        pool_sql, values = pool.values("pk", "embedding").query.sql_with_params()
        statement = NEAREST_IN_POOL_SQL.format(pool=pool_sql)
        for subject, key, cosine in sql.rows(statement, *values, count, list(found)):
            found[subject][key] = cosine
    else:
        for memory in subjects:
            found[memory.pk] = index.nearest(pool.exclude(pk=memory.pk), memory.embedding, count, exact=False)
    return {
        subject: {key: near[key] for key in near if near[key] >= min_cosine}
        for subject, near in found.items()
    }


def semantic_links(bank: Bank, facts: list[Memory]) -> list[Link]:
    live = [fact for fact in facts if fact.state == Memory.State.VALID]
    near = nearest_to_each(live, Fact.objects.valid().filter(bank=bank), MAX_CANDIDATES, MIN_LINK_COSINE)
    targets = Memory.objects.filter(pk__in=set().union(*near.values()))
    chunks = dict(targets.values_list("pk", "chunk"))
    return [
        Link(bank=bank, kind=Link.Kind.SEMANTIC, source=fact, target_id=key, weight=near[fact.pk][key])
        for fact in live
        for key in [key for key in near[fact.pk] if chunks.get(key) != fact.chunk_id][:MAX_LINKS]
    ]


def save(links: list[Link]) -> None:
    """Store links, except those whose target has been deleted meanwhile."""
    targets = Memory.objects.filter(pk__in=[link.target_id for link in links])
    existing = set(targets.values_list("pk", flat=True))
    Link.objects.bulk_create([link for link in links if link.target_id in existing], ignore_conflicts=True)
