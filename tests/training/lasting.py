"""Train the judgements of memory/retain/engines/local/lasting.py: `python -m tests.training.lasting`.

It prints how they do on what they have not seen: each author of chats/ in turn, and each fifth of turns.txt.
"""

import json
import os
import re

import django
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from tests.training.reading import FOLDER, read_people

REGULARISATION = 4
MIN_WEIGHT = 0.05
STUCK_QUESTION = re.compile(r"[,;] ((?:wh\w+|how|any|can|could|is|does|do|should|write|help) .*)")


def read_turns():
    turns, label = {}, None
    for line in filter(None, (FOLDER / "turns.txt").read_text().splitlines()[1:]):
        if line.startswith("# "):
            label = line[2:]
        else:
            turns.setdefault(label, []).append(line)
    return turns


def read_chats():
    """Each line that a user typed, with whether it states something, and its author."""
    rows = []
    for path in sorted((FOLDER / "chats").glob("*.txt")):
        for line in (line for person in read_people(path.name) for line in person.lines):
            is_lasting = bool(line.stated or line.repeated)
            # Extraction cuts a question from the remark before it, and judges each alone.
            asked = None if is_lasting else STUCK_QUESTION.search(line.text)
            rows.append((asked[1] if asked else line.text, is_lasting, path.stem))
    return rows


def hastily(text):
    return text.lower().replace("'", "").rstrip(".!?")


def examples():
    """For each judgement, its texts with their labels and the groups that are held out together."""
    turns, chats = read_turns(), read_chats()

    def rows(label, value):
        is_typed = label not in ("report", "advice")
        return [
            (form, value, f"turns {number % 5}")
            for number, text in enumerate(turns[label])
            for form in dict.fromkeys([text, hastily(text) if is_typed else text])
        ]

    # Anything may stand before a colon, and what people state is no draft.
    stated = [(text, author) for text, is_lasting, author in chats if is_lasting][::10]
    openings = [(f"{' '.join(text.split()[: 1 + len(text) % 6])}:", False, author) for text, author in stated]
    return {
        "lasting": chats + rows("lasting", True) + rows("passing", False),
        "report": rows("report", True) + rows("advice", False),
        "draft": rows("draft", True) + rows("lead", False) + openings,
    }


def fit(matrix, labels):
    return LogisticRegression(C=REGULARISATION, max_iter=1000).fit(matrix, labels)


def main():
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
    from memory.inference import parse
    from memory.retain.engines.local import lasting

    thresholds = {
        "lasting": lasting.MIN_LASTING_PROBABILITY,
        "report": lasting.MIN_REPORT_PROBABILITY,
        "draft": lasting.MIN_DRAFT_PROBABILITY,
    }
    trained = {}
    for judgement, rows in examples().items():
        texts, labels, groups = map(np.array, zip(*rows, strict=True))
        columns = DictVectorizer()
        matrix = columns.fit_transform(lasting.features(doc[:]) for doc in parse(texts.tolist()))
        is_common = np.asarray((matrix > 0).sum(axis=0)).ravel() >= (3 if judgement == "lasting" else 1)
        matrix = matrix[:, is_common]
        columns.restrict(is_common)
        found = np.zeros(len(rows), bool)
        for group in sorted(set(groups)):
            seen = groups != group
            model = fit(matrix[seen], labels[seen])
            found[~seen] = model.predict_proba(matrix[~seen])[:, 1] >= thresholds[judgement]
        sources = np.array([group.split()[0] for group in groups])
        for source in sorted(set(sources)):
            yes, no = (found[(sources == source) & (labels == label)] for label in (True, False))
            print(f"{judgement}, {source}: finds {yes.sum()} of {len(yes)}; wrong on {no.sum()} of {len(no)}")
        model = fit(matrix, labels)
        weights = zip(
            [lasting.BIAS, *columns.feature_names_], [*model.intercept_, *model.coef_[0]], strict=True
        )
        trained[judgement] = {
            name: round(weight, 2)
            for name, weight in weights
            if abs(weight) >= MIN_WEIGHT or name == lasting.BIAS
        }
    lasting.WEIGHTS.write_text(json.dumps(trained, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
