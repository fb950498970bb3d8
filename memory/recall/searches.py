"""The semantic, keyword and temporal searches. Each gives memories' keys with scores, best first."""

from datetime import timedelta

from memory import index
from memory.index import sql
from memory.recall.query import Query

Scores = dict[int, float]

TOLD_WITHIN = timedelta(days=7)  # people tell of things in the days after them

THEN = """(
    occurred_start <= '{end}' AND occurred_end >= '{start}' OR mentioned_at BETWEEN '{start}' AND '{told}'
)"""
IS_CROWDED = "SELECT FROM memory_memory WHERE bank_id = %s AND {then} OFFSET %s LIMIT 1"


def semantic(query: Query, count: int) -> Scores:
    return index.nearest(query.ground.memories(), query.vector, count, exact=query.ground.keys is not None)


def keyword(query: Query, count: int) -> Scores:
    return query.keywords.search(count)


def temporal(query: Query, count: int) -> Scores:
    """What happened or was told in the query's window, nearest in meaning first."""
    if not query.window:
        return {}
    ground, (start, end) = query.ground, query.window
    then = THEN.format(start=start, end=end, told=end + TOLD_WITHIN)
    exact = ground.keys is not None or not sql.rows(
        IS_CROWDED.format(then=then), ground.scope.bank.pk, index.EXACT_SEARCH_LIMIT
    )
    return index.nearest(ground.memories(then), query.vector, count, exact=exact)
