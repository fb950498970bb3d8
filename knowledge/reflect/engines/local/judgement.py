"""Whether a text answers a question, by the judge and the reranker together."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from memory.inference import judge_answers, rerank_chat
from memory.inference.remembering import rerank

CERTAINTY = 1e-6  # keeps the logit of a probability of 0 or 1 finite


class Calibration(NamedTuple):
    """A logistic regression on two logits, and the log odds from which an answer is given."""

    judge: float
    reranker: float
    bias: float
    floor: float


# docs/reflect.md says how these were fitted. Fit them again when the judge is retrained.
FOR_PASSAGES = Calibration(0.58, 0.16, 0.32, -2)
FOR_STATEMENTS = Calibration(0.86, 0.24, -1.12, -1)
FOR_REMARKS = Calibration(0.68, 0.59, -0.74, -0.7)  # in chats
GENERAL_DISCOUNT = 3  # from the general reranker's logit, to put it on the chat reranker's scale


def fits_of_remarks(question: str, texts: Sequence[str]) -> list[float]:
    """The chat reranker knows what kind of thing is asked for. The general one catches its slips."""
    logits = zip(rerank_chat(question, texts), rerank(question, texts), strict=True)
    return [max(chat, general - GENERAL_DISCOUNT) for chat, general in logits]


def answer_logits(
    question: str, texts: Sequence[str], fits: Sequence[float], weights: Calibration
) -> list[float]:
    """For each text, how far its log odds of answering lie above the floor. `fits` are the reranker's."""
    return [
        weights.judge * logit + weights.reranker * fit + weights.bias - weights.floor
        for logit, fit in zip(judge_logits(question, texts), fits, strict=True)
    ]


def judge_logits(question: str, texts: Sequence[str]) -> list[float]:
    return [math.log((p + CERTAINTY) / (1 - p + CERTAINTY)) for p in judge_answers(question, texts)]
