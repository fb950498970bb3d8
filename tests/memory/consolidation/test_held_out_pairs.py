"""How pairs of statements that shaped nothing fare, from retain to observations.

For the manual's figures: PAIRS=400 pytest -s tests/memory/consolidation/test_held_out_pairs.py
"""

import os
import random
from collections import Counter

from memory.consolidation.conflicts import open_conflicts
from memory.models import Conflict, Observation
from tests.training.reading import read_pairs


def outcome(bank, tag):
    beliefs = list(Observation.objects.filter(tags=[tag], profile_of=None))
    if any(belief.proof_count > 1 for belief in beliefs):
        return "merged"
    if ended := [belief for belief in beliefs if belief.valid_until]:
        return "superseded" if ended[0].mentioned_at.month == 1 else "reversed"
    if open_conflicts(bank.row).filter(standing__in=beliefs):
        return "curator asked"
    return "likely changed" if Conflict.objects.filter(standing__in=beliefs) else "both stand"


def test_most_changes_are_superseded_and_little_else_is(bank):
    pairs = random.Random(0).sample(read_pairs("held_out.tsv"), int(os.environ.get("PAIRS", 80)))
    for column, day in ((1, "2025-01-10"), (2, "2025-06-10")):
        items = [
            {"content": pair[column], "timestamp": day, "tags": [str(n)]} for n, pair in enumerate(pairs)
        ]
        bank.post("/memories", {"items": items})
        bank.settle()
    totals = Counter(label for label, _, _ in pairs)
    counts = Counter((label, outcome(bank, str(n))) for n, (label, _, _) in enumerate(pairs))
    for (label, result), count in sorted(counts.items()):
        print(f"{label}: {result} {count} of {totals[label]}")
    assert counts["changed", "superseded"] > 0.65 * totals["changed"]
    assert counts["same", "merged"] > 0.7 * totals["same"]
    assert counts["both", "superseded"] + counts["both", "reversed"] <= 0.08 * totals["both"]
    assert counts["both", "merged"] + counts["changed", "merged"] <= 0.02 * len(pairs)
