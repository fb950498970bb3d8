"""The semantic, keyword and temporal searches. Each gives memories' keys with scores, best first."""

from datetime import timedelta

from django.db.models import Q

from memory import index
from memory.recall import keywords
from memory.recall.query import Query

Scores = dict[int, float]

TOLD_WITHIN = timedelta(days=7)  # people tell of things in the days after them


def semantic(query: Query, count: int) -> Scores:
    return index.nearest(query.ground.memories(), query.vector, count, exact=query.ground.is_small)


def keyword(query: Query, count: int) -> Scores:
    return keywords.search(query.ground, query.weights, count)


def temporal(query: Query, count: int) -> Scores:
    """What happened or was told in the query's window, nearest in meaning first."""
    if not query.window:
        return {}
    start, end = query.window
    happened = Q(occurred_start__lte=end, occurred_end__gte=start)
    told = Q(mentioned_at__gte=start, mentioned_at__lte=end + TOLD_WITHIN)
    then = query.ground.memories().filter(happened | told)
    return index.nearest(then, query.vector, count, exact=query.ground.is_small or index.is_small(then))
