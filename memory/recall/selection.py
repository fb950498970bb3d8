"""Fill the token budget with the best candidates."""

from memory.models import Evidence, Memory
from memory.recall.candidates import Candidate
from memory.recall.ranking import final_score, logistic
from memory.recall.request import Floors, RecallRequest


def select(candidates: list[Candidate], request: RecallRequest) -> list[Candidate]:
    passing = [each for each in candidates if _reaches(each, request.min_scores)]
    if request.prefer_observations:
        passing = _observations_for_facts(passing, request.max_tokens)
    return _fill(passing, request.max_tokens)


def _fill(candidates: list[Candidate], room: int) -> list[Candidate]:
    chosen: dict[str, Candidate] = {}
    for each in candidates:
        if each.token_count <= room and each.text not in chosen:
            chosen[each.text] = each
            room -= each.token_count
    return list(chosen.values())


def _reaches(candidate: Candidate, floors: Floors) -> bool:
    reranker = 0 if candidate.reranker is None else logistic(candidate.reranker)
    scores = (
        (candidate.semantic, floors.semantic),
        (candidate.keyword, floors.keyword),
        (reranker, floors.reranker),
        (final_score(candidate), floors.final),
    )
    return all(floor is None or score >= floor for score, floor in scores)


def _observations_for_facts(candidates: list[Candidate], room: int) -> list[Candidate]:
    """Put each observation in the place of the best fact that it covers."""
    observations = {
        each.key: each
        for each in candidates
        if each.type == Memory.Type.OBSERVATION and each.token_count <= room
    }
    covered = dict(
        Evidence.objects.filter(belief__in=observations, supports=True).values_list("fact", "belief")
    )
    return [observations[covered[each.key]] if each.key in covered else each for each in candidates]
