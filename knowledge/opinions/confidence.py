"""How sure a bank is of an opinion. It depends on the evidence and on skepticism, and on nothing else."""

import math
from collections import defaultdict

from memory.models import Memory
from memory.models.documents import Authority

WEIGHT_BY_AUTHORITY: dict[int, float] = {Authority.CASUAL: 0.5, Authority.NORMAL: 1, Authority.POLICY: 2}
DOUBT_BY_SKEPTICISM = {1: 0.5, 2: 0.7, 3: 1.0, 4: 1.5, 5: 2.0}  # by skepticism


def confidence(supporting: list[Memory], opposing: list[Memory], skepticism: int) -> float:
    """Laplace's rule of succession, with the side against multiplied by the bank's doubt."""
    score_for, score_against = (
        1 + _evidence_weight(supporting),
        DOUBT_BY_SKEPTICISM[skepticism] * (1 + _evidence_weight(opposing)),
    )
    return round(score_for / (score_for + score_against), 3)


def _evidence_weight(facts: list[Memory]) -> float:
    """Add up what these facts weigh.

    The same words count once, and four facts from one document count as two from two.
    """
    distinct = {fact.text.casefold(): fact for fact in sorted(facts, key=lambda fact: fact.authority)}
    by_document = defaultdict(list)
    for fact in distinct.values():
        by_document[fact.source.part.document_id].append(WEIGHT_BY_AUTHORITY[fact.authority])
    return sum(math.hypot(*weights) for weights in by_document.values())
