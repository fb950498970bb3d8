"""What was said just before and after a memory. Facts are stored in that order, so keys tell nearness."""

from datetime import timedelta
from itertools import accumulate, pairwise

import numpy as np

from memory.recall.candidates import Candidate
from memory.recall.query import Query

FETCHED = 3  # on each side of the best few
REACH = 8
FADING_FORWARD, FADING_BACK = 0.86, 0.78  # for each step; an answer follows its topic more often than not
ONE_SITTING = timedelta(minutes=30)


def neighbours_of(candidates: list[Candidate]) -> set[int]:
    return {each.key + step for each in candidates for step in range(-FETCHED, FETCHED + 1)}


class Neighbourhood:
    """How much each candidate bears on each other one: 1 on itself, and 0 from out of reach."""

    def __init__(self, candidates: list[Candidate]) -> None:
        self.candidates = sorted(candidates, key=lambda each: each.key)
        steps = (
            min(other.key - one.key, REACH + 1) if _said_together(one, other) else REACH + 1
            for one, other in pairwise(self.candidates)
        )
        places = np.array(list(accumulate(steps, initial=0))[: len(candidates)], dtype=np.int32)
        gaps = np.arange(-REACH - 1, REACH + 2)
        by_gap = np.where(gaps > 0, FADING_FORWARD, FADING_BACK) ** abs(gaps) * (abs(gaps) <= REACH)
        self.nearness = by_gap.astype(np.float32).take(places[:, None] - places + REACH + 1, mode="clip")

    def terms_near(self, query: Query) -> dict[Candidate, float]:
        """The share of the query's terms that stand in each candidate or near it."""
        found = np.zeros(len(self.candidates))
        if query.scope.bank.config.enable_text_search:
            for term in query.keywords.shares.keys() - query.regular_terms:
                has_it = [each.key in query.keywords.matches[term] for each in self.candidates]
                found += query.keywords.shares[term] * self.nearness[:, has_it].max(axis=1, initial=0)
        return dict(zip(self.candidates, found.tolist(), strict=True))

    def leads(self) -> dict[Candidate, float]:
        """By how much a neighbour scores better than each candidate."""
        scores = np.array([each.score for each in self.candidates], dtype=np.float32)
        leads = (self.nearness * (scores - scores[:, None])).max(axis=1, initial=0)
        return dict(zip(self.candidates, leads.tolist(), strict=True))


def _said_together(one: Candidate, other: Candidate) -> bool:
    if one.document and one.document == other.document:
        return True
    if not (one.speaker and other.speaker and one.mentioned_at and other.mentioned_at):
        return False
    return abs(one.mentioned_at - other.mentioned_at) <= ONE_SITTING
