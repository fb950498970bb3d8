"""Put a person's last answer first. People tell of a change in words that consolidation may not link.

Each statement has a chance of answering the question. It is the present answer if it answers, and nothing
that its speaker said in a later sitting does.
"""

import math
from collections import defaultdict
from datetime import datetime

from memory.models import Memory
from memory.recall.candidates import Candidate
from memory.recall.ranking import logistic, sum_and_sort

# The log odds of answering: a logistic regression on the chat reranker's logit and the rest of the score.
RERANKER_WEIGHT, SCORE_WEIGHT, BIAS = 0.8, 2.9, -3.0
CAUTION = 2  # above 1, since an outdated answer does more harm than a remark that is none
MIN_CHANCE = 0.1
LIFTED = 3
PAST = 0.37
LEAD = 0.01


def put_latest_first(candidates: list[Candidate]) -> None:
    chances = {each: _chance(each) for each in candidates if each.reranker is not None}
    likely = {each: chance for each, chance in chances.items() if chance >= MIN_CHANCE}
    present = {each: chance * _unchanged(each, chances) for each, chance in likely.items()}
    if all(math.isclose(present[each], likely[each]) for each in likely):
        return
    texts = list(dict.fromkeys(each.text for each in sorted(present, key=lambda each: -present[each])))[
        :LIFTED
    ]
    top = candidates[0].score
    for candidate in likely:
        if candidate.text in texts:
            lead = LEAD * (1 - texts.index(candidate.text) / LIFTED)
            candidate.parts["latest"] = top + lead - candidate.score
    sum_and_sort(candidates)


def _chance(candidate: Candidate) -> float:
    rest = candidate.score - candidate.parts["reranker"]
    return logistic(RERANKER_WEIGHT * (candidate.reranker or 0) + SCORE_WEIGHT * rest + BIAS)


def _unchanged(old: Candidate, chances: dict[Candidate, float]) -> float:
    """The chance that no later answer was given. What is said at one time has one chance, its best."""
    later: dict[datetime | None, float] = defaultdict(float)
    for new, chance in chances.items():
        if could_update(new, old):
            later[new.mentioned_at] = max(later[new.mentioned_at], chance)
    return math.prod(1 - chance for chance in later.values()) ** CAUTION * (PAST if old.valid_until else 1)


def could_update(new: Candidate, old: Candidate) -> bool:
    is_advice = new.type == Memory.Type.EXPERIENCE and not new.is_lasting
    return bool(
        new.speaker == old.speaker != ""
        and new.mentioned_at
        and old.mentioned_at
        and new.mentioned_at > old.mentioned_at
        and new.authority >= old.authority
        and not is_advice
    )
