"""Recall: find memories by meaning, keyword, graph and time."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from memory.recall import candidates, gathering, ranking, searches
from memory.recall.candidates import Candidate
from memory.recall.graph import graph
from memory.recall.neighbours import neighbours_of
from memory.recall.other_languages import can_rerank
from memory.recall.query import Query, read_query
from memory.recall.request import RecallRequest
from memory.recall.reranking import Depth, as_reranked, blend_reranker, reranker_for
from memory.recall.searches import Scores
from memory.recall.selection import select
from memory.recall.successors import put_successors_first
from memory.scope import Scope

__all__ = ["RecallRequest", "RecallRun", "recall"]

Result = TypeVar("Result")


@dataclass(frozen=True)
class Effort:
    pool: int  # candidates that are ranked
    seeds: int  # of the best, from which the graph and their neighbours are followed
    reranked: Depth | None


EFFORT = {
    "low": Effort(100, 5, None),
    "mid": Effort(200, 8, Depth(texts=16, reach=1, later=10, unanswered=3000, gathered=9000)),
    "high": Effort(500, 16, Depth(texts=48, reach=2, later=30, unanswered=9000, gathered=15_000)),
}


@dataclass
class RecallRun:
    """What recall found, best first, and how."""

    query: Query = field(init=False)
    results: list[Candidate] = field(default_factory=list)
    searches: dict[str, Scores] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    def timed(self, stage: Callable[..., Result], *arguments: Any) -> Result:
        started = time.perf_counter()
        result = stage(*arguments)
        self.seconds[stage.__name__] = self.seconds.get(stage.__name__, 0) + time.perf_counter() - started
        return result


def recall(scope: Scope, request: RecallRequest, *, rerank: bool = True) -> RecallRun:
    """Search four ways, rank what is found, and keep the best that fit the token budget."""
    config, effort = scope.bank.config, EFFORT[request.budget]
    run = RecallRun()
    query = run.query = run.timed(read_query, scope, request)
    scores = run.searches
    scores["semantic"] = run.timed(searches.semantic, query, effort.pool)
    scores["keyword"] = run.timed(searches.keyword, query, effort.pool) if config.enable_text_search else {}
    by_time = config.enable_temporal_retrieval
    scores["temporal"] = run.timed(searches.temporal, query, effort.pool // 2) if by_time else {}
    pool = run.timed(candidates.load, query, candidates.fuse(scores.values(), effort.pool))
    ranking.score_alone(query, pool)

    seeds = pool[: effort.seeds] if config.enable_graph_retrieval else []
    steps = run.timed(graph, query, seeds) if seeds else {}
    scores["graph"] = {key: step.strength for key, step in steps.items()}
    further = steps.keys() | neighbours_of(query, pool[: effort.seeds])
    pool += run.timed(candidates.load, query, further - {candidate.key for candidate in pool})
    ranking.score_alone(query, pool)
    run.timed(ranking.add_surroundings, query, pool, steps)
    if gathers := gathering.is_gathering(query, pool):
        run.timed(gathering.rescore, query, pool)

    reranker, query = reranker_for(pool), as_reranked(query, pool)
    if rerank and config.enable_reranking and effort.reranked and pool and can_rerank(query.text):
        run.timed(blend_reranker, query, pool, reranker, effort.reranked, gathers)
    ranking.charge_for_length(pool)
    put_successors_first(query, pool, reranker)
    run.results = run.timed(select, query, pool, request, reranker)
    return run
