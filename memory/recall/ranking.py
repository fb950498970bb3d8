"""Order candidates. A score is a sum of parts, none of them relative to the other results of its
query, so scores compare across queries."""

import math
from collections import defaultdict
from datetime import timedelta

from memory.entities.resolution import key_of
from memory.inference import rerank
from memory.recall.candidates import Candidate
from memory.recall.graph import Step
from memory.recall.neighbours import Neighbourhood
from memory.recall.query import Query
from memory.recall.searches import TOLD_WITHIN

SEMANTIC = 1.0
KEYWORD = 0.35
PERSON = 0.22
DATED = 0.12
LASTING = 0.06
TERMS_NEARBY = 0.3
TIME = 0.25
GRAPH = 0.8  # the share of its seed's lead that a memory gains over the strongest step
STRONG_STEP = 0.7
BESIDE = 0.3  # the share of a better neighbour's lead that a memory gains
SAME_DOCUMENT = 0.15
RERANKER = 0.04  # a logit
UNRELATED = -9.0  # the reranker's logit for a text that does not help
AUTHORITY = 0.04
PROOF = 0.01
RECENCY = 0.005
SUPERSEDED = -0.15

MIDPOINT, STEEPNESS = 0.65, 5.0


def score_alone(query: Query, candidates: list[Candidate]) -> None:
    named = set(query.entities.values())
    is_named = {
        speaker: not named.isdisjoint({key_of(speaker), key_of(speaker).partition(" ")[0]})
        for speaker in {each.speaker for each in candidates}
    }
    naming = [query.keywords.matches[term] for term in query.regular_terms]
    for each in (each for each in candidates if not each.parts):
        # The vector says nothing of a regular, so what names them and has no speaker counts as theirs.
        is_theirs = is_named[each.speaker] if each.speaker else any(each.key in keys for keys in naming)
        each.parts = {
            "semantic": SEMANTIC * each.semantic,
            "keyword": KEYWORD * each.keyword,
            "person": PERSON * is_theirs,
            "time": TIME * _timeliness(query, each),
            "dated": DATED * bool(query.asks_when and each.occurred_start),
            "lasting": LASTING * each.is_lasting,
        }
    _order(candidates)


def add_surroundings(query: Query, candidates: list[Candidate], steps: dict[int, Step]) -> None:
    """An answer often stands next to the words that match its question, or one step from them."""
    by_key = {each.key: each for each in candidates}
    around = Neighbourhood(query, candidates)
    terms, leads = around.terms_near(query), around.leads()
    best_in: dict[int | None, float] = defaultdict(float)
    for each in candidates:
        best_in[each.document] = max(best_in[each.document], each.score)
    for each in candidates:
        each.parts |= {
            "terms nearby": TERMS_NEARBY * terms[each],
            "beside": BESIDE * leads[each],
            "document": SAME_DOCUMENT * (best_in[each.document] - each.score) if each.document else 0,
            "standing": _standing(query, each),
        }
    _order(candidates)
    for key, step in steps.items():
        if step.seed and key in by_key:
            by_key[key].parts["graph"] = _follow(step, by_key[key], by_key[step.seed])
    _order(candidates)


def blend_reranker(query: Query, candidates: list[Candidate], count: int) -> None:
    """The cross-encoder adds to the scores of the head. Alone, it orders them worse."""
    run_reranker(query, candidates, count)
    for each in candidates:
        if each.reranker is not None:
            each.parts["reranker"] = RERANKER * max(0, each.reranker - UNRELATED)
    _order(candidates)


def run_reranker(query: Query, candidates: list[Candidate], count: int | None = None) -> None:
    """Give the candidates with the first `count` texts, or all, the cross-encoder's logit."""
    texts = {each: f"{each.bridge or each.cue} {each.text}".strip() for each in candidates}
    head = list(dict.fromkeys(texts.values()))[:count]
    logits = dict(zip(head, rerank(query.text, head), strict=True))
    for each, text in texts.items():
        each.reranker = logits.get(text)


def final_score(candidate: Candidate) -> float:
    """From 0 to 1."""
    return logistic(STEEPNESS * (candidate.score - MIDPOINT))


def logistic(value: float) -> float:
    return 1 / (1 + math.exp(-value))


def _order(candidates: list[Candidate]) -> None:
    for each in candidates:
        each.score = sum(each.parts.values())
    candidates.sort(key=lambda each: (-each.score, -each.key))


def _follow(step: Step, candidate: Candidate, seed: Candidate) -> float:
    lead = max(0, seed.score * step.strength - candidate.score)
    if lead and step.strength >= STRONG_STEP:  # it answers only together with its seed, so both are reranked
        candidate.bridge = seed.text
    return GRAPH * lead


def _timeliness(query: Query, candidate: Candidate) -> float:
    if not query.window:
        return 0
    start, end = query.window
    if (
        candidate.occurred_start
        and candidate.occurred_start <= end
        and start <= (candidate.occurred_end or end)
    ):
        return 1
    if candidate.mentioned_at and start <= candidate.mentioned_at <= end + TOLD_WITHIN:
        return 0.8 if candidate.mentioned_at <= end else 0.5
    return 0


def _standing(query: Query, candidate: Candidate) -> float:
    """Small nudges, which decide only among memories that answer about equally well."""
    years = abs((query.now - candidate.mentioned_at) / timedelta(days=365)) if candidate.mentioned_at else 1
    return (
        AUTHORITY * candidate.authority
        + PROOF * min(2, math.log2(max(1, candidate.proof_count)))
        + RECENCY / (1 + years)
        + SUPERSEDED * bool(candidate.valid_until and not query.ground.as_of)
    )
