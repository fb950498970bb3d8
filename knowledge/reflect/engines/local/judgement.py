"""How likely it is that a text answers a question."""

import math
from collections.abc import Sequence

from memory.inference import judge_answers

# Of the judge's logit and the reranker's, and a bias.
PASSAGE_WEIGHTS, STATEMENT_WEIGHTS = (0.5, 0.25, 2.2), (0.8, 0.15, 0.3)


def answer_logits(
    question: str, texts: Sequence[str], fits: Sequence[float], *, are_passages: bool
) -> list[float]:
    """For each text, the log of the odds that it answers. `fits` are the reranker's logits."""
    judged = [math.log((p + 1e-6) / (1 - p + 1e-6)) for p in judge_answers(question, texts)]
    by_judge, by_fit, bias = PASSAGE_WEIGHTS if are_passages else STATEMENT_WEIGHTS
    return [by_judge * logit + by_fit * fit + bias for logit, fit in zip(judged, fits, strict=True)]
