"""Order candidates. A score is a sum of weighted parts, and is not scaled to the query's best result.

A seed is a top result from which the graph search starts. A lead is the gap to a better result's score.
"""

import math
from collections import defaultdict
from datetime import timedelta

from memory.entities.name_matching import key_of
from memory.models import Memory
from memory.recall.candidates import Candidate
from memory.recall.graph import Step
from memory.recall.neighbours import Neighbourhood
from memory.recall.query import Query
from memory.recall.searches import MAX_MENTION_DELAY

SEMANTIC_WEIGHT = 1.0
KEYWORD_WEIGHT = 0.35
PERSON_WEIGHT = 0.22
HAS_DATE_WEIGHT = 0.12
LASTING_WEIGHT = 0.06  # for a fact that is worth an observation
ADVICE_WEIGHT = -0.15  # for an assistant's advice and pleasantries, unless the query is about what it said
TERMS_NEARBY_WEIGHT = 0.3
TIME_WEIGHT = 0.25
GRAPH_WEIGHT = 0.8  # the share of its seed's lead that a memory gains over the strongest step
MIN_BRIDGE_STRENGTH = 0.7  # from which a memory is reranked together with its seed's text, its `bridge`
NEIGHBOUR_WEIGHT = 0.3  # the share of a better neighbour's lead that a memory gains
SAME_DOCUMENT_WEIGHT = 0.15
AUTHORITY_WEIGHT = 0.04
EVIDENCE_COUNT_WEIGHT = 0.01
RECENCY_WEIGHT = 0.005
SUPERSEDED_WEIGHT = -0.15
LENGTH_WEIGHT = -0.3
USUAL_LENGTH = 100  # characters; a shorter text gains nothing, or fragments would crowd out statements
FREE_OF_LENGTH = 3  # of the best candidates

FINAL_SCORE_MIDPOINT, FINAL_SCORE_STEEPNESS = 0.65, 5.0


def score_alone(query: Query, candidates: list[Candidate]) -> None:
    """Score and sort the candidates that have no score yet, each by itself."""
    named = set(query.entities.values())
    is_named = {
        speaker: not named.isdisjoint({key_of(speaker), key_of(speaker).partition(" ")[0]})
        for speaker in {candidate.speaker for candidate in candidates}
    }
    name_matches = [query.keywords.matches[term] for term in query.frequent_name_terms]
    for candidate in (unscored for unscored in candidates if not unscored.parts):
        # A memory with no speaker gets the person's bonus if it mentions a frequent name from the query.
        names_them = any(candidate.key in keys for keys in name_matches)
        is_theirs = is_named[candidate.speaker] if candidate.speaker else names_them
        is_advice = candidate.type == Memory.Type.EXPERIENCE and not candidate.is_lasting
        candidate.parts = {
            "semantic": SEMANTIC_WEIGHT * candidate.semantic,
            "keyword": KEYWORD_WEIGHT * candidate.keyword,
            "person": PERSON_WEIGHT * is_theirs,
            "time": TIME_WEIGHT * _timeliness(query, candidate),
            "dated": HAS_DATE_WEIGHT * bool(query.asks_when and candidate.occurred_start),
            "lasting": ADVICE_WEIGHT
            if is_advice and not query.is_about_assistant
            else LASTING_WEIGHT * candidate.is_lasting,
        }
    sum_and_sort(candidates)


def add_surroundings(query: Query, candidates: list[Candidate], steps: dict[int, Step]) -> None:
    """Add to each score from its neighbours, its document and the graph: answers stand near matches."""
    by_key = {candidate.key: candidate for candidate in candidates}
    around = Neighbourhood(query, candidates)
    terms, leads = around.terms_near(query), around.neighbour_leads()
    best_by_document: dict[int | None, float] = defaultdict(float)
    for candidate in candidates:
        best_by_document[candidate.document] = max(best_by_document[candidate.document], candidate.score)
    for candidate in candidates:
        behind_best = best_by_document[candidate.document] - candidate.score if candidate.document else 0
        candidate.parts |= {
            "terms nearby": TERMS_NEARBY_WEIGHT * terms[candidate],
            "beside": NEIGHBOUR_WEIGHT * leads[candidate],
            "document": SAME_DOCUMENT_WEIGHT * behind_best,
            "standing": _tie_breakers(query, candidate),  # the name that the trace shows
        }
    sum_and_sort(candidates)
    for key, step in steps.items():
        if step.seed and key in by_key:
            by_key[key].parts["graph"] = _graph_gain(step, by_key[key], by_key[step.seed])
    sum_and_sort(candidates)


def charge_for_length(candidates: list[Candidate]) -> None:
    """Below the first few, a long remark must be worth the shorter ones that it pushes out of the budget."""
    for candidate in candidates[FREE_OF_LENGTH:]:
        if candidate.speaker and len(candidate.text) > USUAL_LENGTH:
            candidate.parts["length"] = LENGTH_WEIGHT * math.log(len(candidate.text) / USUAL_LENGTH)
    sum_and_sort(candidates)


def final_score(candidate: Candidate) -> float:
    """The score that clients see, from 0 to 1."""
    return logistic(FINAL_SCORE_STEEPNESS * (candidate.score - FINAL_SCORE_MIDPOINT))


def logistic(value: float) -> float:
    return 1 / (1 + math.exp(-value))


def sum_and_sort(candidates: list[Candidate]) -> None:
    for candidate in candidates:
        candidate.score = sum(candidate.parts.values())
    candidates.sort(key=lambda candidate: (-candidate.score, -candidate.key))


def _graph_gain(step: Step, candidate: Candidate, seed: Candidate) -> float:
    lead = max(0, seed.score * step.strength - candidate.score)
    if lead and step.strength >= MIN_BRIDGE_STRENGTH and seed.text != candidate.text:
        candidate.bridge = seed.text  # it answers only together with its seed, so both are reranked
    return GRAPH_WEIGHT * lead


def _timeliness(query: Query, candidate: Candidate) -> float:
    if not query.window:
        return 0
    start, end = query.window
    began, ended = candidate.occurred_start, candidate.occurred_end
    if began and began <= end and start <= (ended or end):
        return 1
    if candidate.mentioned_at and start <= candidate.mentioned_at <= end + MAX_MENTION_DELAY:
        return 0.8 if candidate.mentioned_at <= end else 0.5
    return 0


def _tie_breakers(query: Query, candidate: Candidate) -> float:
    """Small nudges, which decide only among memories that answer about equally well."""
    years = abs((query.now - candidate.mentioned_at) / timedelta(days=365)) if candidate.mentioned_at else 1
    return (
        AUTHORITY_WEIGHT * candidate.authority
        + EVIDENCE_COUNT_WEIGHT * min(2, math.log2(max(1, candidate.proof_count)))
        + RECENCY_WEIGHT / (1 + years)
        + SUPERSEDED_WEIGHT * bool(candidate.valid_until and not query.space.as_of)
    )
