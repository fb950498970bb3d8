"""Read the labelled claims that train and score the judge of support. `README.md` has their formats."""

import json
from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).with_name("claims")


class Labelled(NamedTuple):
    claim: str
    evidence: str
    is_true: bool
    flaw: str = ""


def read_claims(path):
    lines = [line for line in Path(path).read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    return list(_from_families(lines)) if Path(path).suffix == ".txt" else list(map(_from_json, lines))


def _from_json(line):
    row = json.loads(line)
    return Labelled(row["claim"], row["evidence"], row["label"] == "supported", row.get("flaw") or "")


def _from_families(lines):
    evidence, true = [], ""
    for line in lines:
        mark, text = line[0], line[2:].replace("\\n", "\n")
        if mark == "#":
            evidence = []
        elif mark == "|":
            evidence.append(text)
        elif mark == "+":
            yield Labelled(true := text, "\n".join(evidence), True)
        else:
            flaw, text = text.split(" | ", 1)
            old, is_edit, new = text.partition(" => ")
            assert not is_edit or old in true, line
            yield Labelled(true.replace(old, new, 1) if is_edit else text, "\n".join(evidence), False, flaw)
