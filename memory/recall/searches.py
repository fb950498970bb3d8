"""The semantic, keyword and temporal searches. Each gives memories' keys with scores, best first."""

from datetime import timedelta
from typing import Any

from django.db import connection
from django.db.models import Q

from memory import index
from memory.recall.query import Query

Scores = dict[int, float]

K1, B = 1.2, 0.6  # BM25: how fast repeats stop counting, and how much length costs
TOLD_WITHIN = timedelta(days=7)  # people tell of things in the days after them

# OFFSET 0 holds the planner to this order: postings by term, then the scope, for the best only.
BM25 = """
    SELECT memory_id, score FROM (
        SELECT memory_id,
            SUM(wanted.weight * frequency * (%s + 1) / (frequency + %s * (1 - %s + %s * length / %s)))
            AS score
        FROM unnest(%s::text[], %s::float8[]) AS wanted (term, weight), LATERAL (
            SELECT memory_id, frequency, length FROM memory_posting
            WHERE bank_id = %s AND term = wanted.term COLLATE "C" OFFSET 0
        ) AS posting
        GROUP BY memory_id ORDER BY score DESC, memory_id DESC OFFSET 0
    ) AS ranked
    WHERE EXISTS (SELECT FROM ({scope}) AS scope (id) WHERE scope.id = memory_id OFFSET 0) LIMIT %s
"""


def semantic(query: Query, count: int) -> Scores:
    return index.nearest(query.scope.memories(), query.vector, count, exact=query.is_small)


def keyword(query: Query, count: int) -> Scores:
    """BM25, as a share of what a memory of ordinary length that had every term would score."""
    if not query.weights:
        return {}
    scope, scope_values = query.scope.by_key().values("pk").query.sql_with_params()
    total = sum(query.weights.values())
    terms, weights = list(query.weights), [weight / total for weight in query.weights.values()]
    with connection.cursor() as cursor:
        values: list[Any] = [K1, K1, B, B, float(query.average_length), terms, weights, query.scope.bank.pk]
        cursor.execute(BM25.format(scope=scope), [*values, *scope_values, count])
        return dict(cursor.fetchall())


def temporal(query: Query, count: int) -> Scores:
    """What happened or was told in the query's window, nearest in meaning first."""
    if not query.window:
        return {}
    start, end = query.window
    happened = Q(occurred_start__lte=end, occurred_end__gte=start)
    told = Q(mentioned_at__gte=start, mentioned_at__lte=end + TOLD_WITHIN)
    then = query.scope.memories().filter(happened | told)
    return index.nearest(then, query.vector, count, exact=query.is_small or index.is_small(then))
