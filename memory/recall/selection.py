"""Fill the token budget with the best candidates."""

from collections import defaultdict

from memory.index import among
from memory.models import Evidence, Memory
from memory.recall.candidates import Candidate
from memory.recall.neighbours import MAX_CONVERSATION_PAUSE
from memory.recall.query import Query
from memory.recall.ranking import final_score, logistic, run_reranker
from memory.recall.request import Floors, RecallRequest
from memory.text.claims import is_event
from memory.text.layout import Layout


def select(query: Query, candidates: list[Candidate], request: RecallRequest) -> list[Candidate]:
    passing = _above_min_scores(query, candidates, request.min_scores)
    if request.prefer_observations:
        passing = _observations_for_facts(passing, request.max_tokens)
    chosen, tokens_left = [], request.max_tokens
    for each in _without_repeats(passing):
        if each.token_count <= tokens_left:
            chosen.append(each)
            tokens_left -= each.token_count
    return chosen


def _above_min_scores(query: Query, candidates: list[Candidate], floors: Floors) -> list[Candidate]:
    """The candidates that pass, in order. A minimum for the reranker has it score the rest of them."""
    passing = [each for each in candidates if _has_min_scores(each, floors)]
    if not floors.reranker:
        return passing
    run_reranker(query, [each for each in passing if each.reranker is None])
    return [it for it in passing if it.reranker is not None and logistic(it.reranker) >= floors.reranker]


def _has_min_scores(candidate: Candidate, floors: Floors) -> bool:
    scores = (
        (candidate.semantic, floors.semantic),
        (candidate.keyword, floors.keyword),
        (final_score(candidate), floors.final),
    )
    return all(floor is None or score >= floor for score, floor in scores)


def _without_repeats(candidates: list[Candidate]) -> list[Candidate]:
    """Keep the best candidate with each text; for an event, the best for each time that it happened."""
    by_text = defaultdict(list)
    for each in candidates:
        by_text[each.text].append(each)
    kept = {text: same[:1] for text, same in by_text.items()}
    if repeated := {
        events[0].key: events for events in map(_one_per_time, by_text.values()) if len(events) > 1
    }:
        for memory in Memory.objects.filter(among(repeated)).only("text", "layout"):
            if is_event(Layout.of(memory).body):
                kept[memory.text] = repeated[memory.pk]
    return [each for each in dict.fromkeys(candidates) if each in kept[each.text]]


def _one_per_time(same: list[Candidate]) -> list[Candidate]:
    """Of candidates with one text, the best for each time. Facts have the exact times, so they come first."""
    found: list[Candidate] = []
    for each in [it for it in same if it.type in Memory.FACT_TYPES] or same:
        if all(_are_apart(each, other) for other in found):
            found.append(each)
    return found


def _are_apart(one: Candidate, other: Candidate) -> bool:
    first, second = (each.occurred_start or each.mentioned_at for each in (one, other))
    return bool(first and second and abs(first - second) > MAX_CONVERSATION_PAUSE)


def _observations_for_facts(candidates: list[Candidate], tokens_left: int) -> list[Candidate]:
    """Put each observation in the place of the best fact that it covers."""
    observations = {
        each.key: each
        for each in candidates
        if each.type == Memory.Type.OBSERVATION and each.token_count <= tokens_left
    }
    covered = dict(
        Evidence.objects.filter(belief__in=observations, supports=True).values_list("fact", "belief")
    )
    return [observations[covered[each.key]] if each.key in covered else each for each in candidates]
