"""Link each new fact to its nearest few, for recall to walk."""

from django.db import connection
from django.db.models import QuerySet

from banks.models import Bank
from memory import index
from memory.models import Fact, Link, Memory

LINKS = 3
LOOKED_AT = 8  # those of a fact's own chunk are already beside it, and are passed over
LINKED = 0.7  # cosine

SCAN = """
WITH pool (id, embedding) AS MATERIALIZED ({pool})
SELECT subject.id, near.id, -near.distance FROM memory_memory AS subject, LATERAL (
    SELECT id, embedding <#> subject.embedding AS distance FROM pool
    WHERE id <> subject.id ORDER BY distance, id DESC LIMIT %s
) AS near WHERE subject.id = ANY(%s)
"""


def nearest_to_each(
    subjects: list[Memory], pool: QuerySet[Memory], count: int, floor: float
) -> dict[int, dict[int, float]]:
    """For each subject's key, the keys and cosines of the nearest in the pool. A small pool is read once."""
    found: dict[int, dict[int, float]] = {each.pk: {} for each in subjects}
    if index.is_small(pool):
        sql, values = pool.values("pk", "embedding").query.sql_with_params()
        with connection.cursor() as cursor:
            cursor.execute(SCAN.format(pool=sql), [*values, count, list(found)])
            for subject, key, cosine in cursor.fetchall():
                found[subject][key] = cosine
    else:
        for each in subjects:
            found[each.pk] = index.nearest(pool.exclude(pk=each.pk), each.embedding, count, exact=False)
    return {subject: {key: it for key, it in near.items() if it >= floor} for subject, near in found.items()}


def semantic_links(bank: Bank, facts: list[Memory]) -> list[Link]:
    live = [fact for fact in facts if fact.state == Memory.State.VALID]
    near = nearest_to_each(live, Fact.objects.valid().filter(bank=bank), LOOKED_AT, LINKED)
    targets = Memory.objects.filter(pk__in={key for its in near.values() for key in its})
    chunks = dict(targets.values_list("pk", "chunk"))
    return [
        Link(bank=bank, kind=Link.Kind.SEMANTIC, source=fact, target_id=key, weight=near[fact.pk][key])
        for fact in live
        for key in [key for key in near[fact.pk] if chunks.get(key) != fact.chunk_id][:LINKS]
    ]


def save(links: list[Link]) -> None:
    left = set(Memory.objects.filter(pk__in=[link.target_id for link in links]).values_list("pk", flat=True))
    Link.objects.bulk_create([link for link in links if link.target_id in left], ignore_conflicts=True)
