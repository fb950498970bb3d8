"""Put a person's last answer first. People tell of a change in words that consolidation may not link.

Each statement has a chance of answering the question. It is the present answer if it answers, and nothing
that its speaker said later does.
"""

import math
from collections import defaultdict
from datetime import datetime

from memory.models import Memory
from memory.recall.candidates import Candidate
from memory.recall.ranking import logistic, sum_and_sort

Chances = dict[Candidate, float]

# The log odds of answering, from the chat reranker's logit and the rest of the score.
RERANKER_WEIGHT, SCORE_WEIGHT, BIAS = 0.8, 2.9, -2.3
MAX_EXPECTED_ANSWERS = 1.7  # where more seem likely, they only share the question's topic
BIAS_STEP = 0.25
CAUTION = 2  # above 1, since an outdated answer does more harm than a remark that is none
MIN_CHANCE = 0.1
LIFTED = 3  # texts
LEAD = 0.01  # of the first of them over the best score


def put_latest_first(candidates: list[Candidate]) -> None:
    chances = _chances([each for each in candidates if each.reranker is not None and _is_a_persons(each)])
    likely = {each: chance for each, chance in chances.items() if chance >= MIN_CHANCE}
    present = {each: chance * _unchanged(each, chances) for each, chance in likely.items()}
    if present == likely:
        return
    texts = list(dict.fromkeys(each.text for each in sorted(present, key=lambda each: -present[each])))
    places = {text: place for place, text in enumerate(texts[:LIFTED])}
    top = candidates[0].score
    for candidate in (each for each in likely if each.text in places):
        candidate.parts["latest"] = top + LEAD * (1 - places[candidate.text] / LIFTED) - candidate.score
    sum_and_sort(candidates)


def could_update(new: Candidate, old: Candidate) -> bool:
    return bool(
        new.speaker == old.speaker != ""
        and new.mentioned_at
        and old.mentioned_at
        and new.mentioned_at > old.mentioned_at
        and new.authority >= old.authority
        and _is_a_persons(new)
    )


def _is_a_persons(candidate: Candidate) -> bool:
    return candidate.type != Memory.Type.EXPERIENCE


def _chances(candidates: list[Candidate]) -> Chances:
    odds = {
        each: RERANKER_WEIGHT * (each.reranker or 0) + SCORE_WEIGHT * (each.score - each.parts["reranker"])
        for each in candidates
    }
    bias = BIAS
    while True:
        chances = {each: logistic(value + bias) for each, value in odds.items()}
        if sum(_best_of_each_time(chances)) <= MAX_EXPECTED_ANSWERS:
            return chances
        bias -= BIAS_STEP


def _unchanged(old: Candidate, chances: Chances) -> float:
    """The chance that no later answer was given."""
    later = {new: chance for new, chance in chances.items() if could_update(new, old)}
    return math.prod(1 - chance for chance in _best_of_each_time(later)) ** CAUTION


def _best_of_each_time(chances: Chances) -> list[float]:
    """What is said at one time counts once."""
    best: dict[datetime | None, float] = defaultdict(float)
    for candidate, chance in chances.items():
        best[candidate.mentioned_at] = max(best[candidate.mentioned_at], chance)
    return list(best.values())
