"""How the local engine treats pairs of statements, from retain to observations.

    pytest -s tests/benchmarks/test_statement_pairs.py -k tuning

The pairs are model-labelled. Every third line is set aside: tune on the rest, and do not study its misses.
"""

from collections import Counter
from pathlib import Path

from memory.models import Conflict, Observation

PAIRS = [
    line.split("\t") for line in Path(__file__).with_name("statement_pairs.tsv").read_text().splitlines()
]
RIGHT = {"same": "merged", "changed": "superseded", "both true": "both stand", "unrelated": "both stand"}


def outcomes(bank, pairs):
    """Each pair has a tag of its own, and its second statement comes five months after the first."""
    for column, day in ((1, "2025-01-10"), (2, "2025-06-10")):
        items = [
            {"content": pair[column], "timestamp": day, "tags": [str(number)]}
            for number, pair in enumerate(pairs)
        ]
        bank.post("/memories", {"items": items})
        bank.settle()
    for number in range(len(pairs)):
        beliefs = list(Observation.objects.filter(tags=[str(number)], profile_of=None).order_by("pk"))
        if any(each.evidence.filter(supports=True).count() > 1 for each in beliefs):
            yield "merged"
        elif any(each.valid_until for each in beliefs):
            yield "superseded" if beliefs[0].valid_until else "reversed"
        else:
            yield "conflict" if Conflict.objects.filter(standing__in=beliefs).exists() else "both stand"


def score(bank, pairs, *, show_misses):
    counts = Counter()
    for (label, *statements), outcome in zip(pairs, list(outcomes(bank, pairs)), strict=True):
        counts[label] += 1
        counts[label, outcome] += 1
        counts["wrong"] += outcome not in (RIGHT[label], "both stand", "conflict")
        if show_misses and outcome != RIGHT[label]:
            print(f"{label} -> {outcome}: {' | '.join(statements)}")
    print(f"merged {counts['same', 'merged']} of {counts['same']} duplicates")
    print(f"superseded {counts['changed', 'superseded']} of {counts['changed']} changes")
    print(f"wrongly merged or superseded {counts['wrong']} of {len(pairs)} pairs")
    print({key: count for key, count in counts.items() if isinstance(key, tuple)})
    assert counts["same"] and counts["changed"]
    assert counts["wrong"] <= 0.03 * len(pairs)
    assert counts["same", "merged"] >= 0.85 * counts["same"]
    assert counts["changed", "superseded"] >= 0.8 * counts["changed"]


def test_the_pairs_for_tuning(bank):
    score(bank, [pair for line, pair in enumerate(PAIRS, 1) if line % 3], show_misses=True)


def test_the_third_that_is_set_aside(bank):
    score(bank, PAIRS[2::3], show_misses=False)
