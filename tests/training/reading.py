"""Read the data files. README.md gives their formats."""

import re
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Line:
    """One thing that a user typed."""

    text: str
    sitting: int
    stated: frozenset[str]  # slots, with those that it changes
    changed: frozenset[str]
    repeated: frozenset[str]


@dataclass
class Person:
    name: str
    lines: list[Line] = field(default_factory=list)
    questions: list[tuple[str, str]] = field(default_factory=list)  # the slot that answers, or "?"; the words


def read_pairs(name):
    """A label, an older and a newer statement, for each line."""
    return [tuple(line.split("\t")) for line in (FOLDER / "pairs" / name).read_text().splitlines()]


def read_people(name, folder="chats"):
    people, sitting = [], ""
    for row in filter(None, (FOLDER / folder / name).read_text().splitlines()):
        if row.startswith("## "):
            sitting = row[3:].strip()
        elif row.startswith("# "):
            people.append(Person(row[2:].strip()))
        elif sitting == "questions":
            people[-1].questions.append(tuple(map(str.strip, row.split("|", 1))))
        else:
            labels, text = map(str.strip, row.split("|", 1))
            slots = re.findall(r"([!=]?)(\w+)", labels)
            changed, repeated = (frozenset(slot for mark, slot in slots if mark == sign) for sign in "!=")
            stated = frozenset(slot for mark, slot in slots if mark != "=")
            people[-1].lines.append(Line(text, int(sitting), stated, changed, repeated))
    return people


def read_passages(name):
    """For each passage, its rows: a mark, a sentence's number, and the words."""
    blocks = (FOLDER / "passages" / name).read_text().strip().split("\n\n")
    return [re.findall(r"^([#|+!~-])(\d*) (.+)$", block, re.MULTILINE) for block in blocks]
