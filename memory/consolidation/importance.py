"""How much a statement matters in a profile: a ridge regression on its embedding.

It is fitted on first use, from the examples in importance.txt, so that it suits any embedding model.
"""

from functools import cache
from pathlib import Path

import numpy as np
from django.db.models import Expression

from memory import index
from memory.inference import embed
from memory.inference.networks import Vectors

EXAMPLES = Path(__file__).with_name("importance.txt")
RIDGE = 0.5


def importance() -> Expression:
    """For a query of memories. An allergy scores about 3 more than a passing remark."""
    return -index.distance(fitted_weights())


@cache
def fitted_weights() -> Vectors:
    texts, scores, score = [], [], 0
    for line in filter(None, EXAMPLES.read_text(encoding="utf-8").splitlines()[1:]):
        if line.startswith("# "):
            score = int(line[2])
        else:
            texts.append(line)
            scores.append(score)
    vectors = embed(texts)
    vectors -= vectors.mean(axis=0)
    similarities = vectors @ vectors.T + RIDGE * np.eye(len(texts))
    return (vectors.T @ np.linalg.solve(similarities, np.array(scores) - np.mean(scores))).astype(np.float32)
