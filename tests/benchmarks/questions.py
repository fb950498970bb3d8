"""The model-labelled questions, as (a mental model's question, a question asked, whether they are one)."""

from pathlib import Path

PARTS = {"tuning": slice(0, 40, 2), "second": slice(1, 40, 2), "third": slice(40, None)}


def labelled(part):
    for group in Path(__file__).with_suffix(".txt").read_text().split("\n? ")[1:][PARTS[part]]:
        known, *others = group.strip().splitlines()
        yield from ((known, line[2:], line[0] == "=") for line in others)
