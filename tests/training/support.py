"""Train the local stage of the judge of support: `make support`. It takes five minutes of one core."""

import json
import os

import django
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from tests.training.labelled_claims import FOLDER, read_claims

TRAINED_ON = ["chats.txt", "derived.txt", "notes.txt", "mixed.jsonl", "story.jsonl"]
WRONG_SHARE = 0.015  # on each side, across folds: half of the 3% that we allow on new text
FOLDS = 10
FAR = 99.0  # log odds beyond either threshold


class Readings:
    """Each sentence's features. `owner` is the index of its claim."""

    def __init__(self):
        from memory.support import Claim, screening

        rows = [(name, row) for name in TRAINED_ON for row in read_claims(FOLDER / name)]
        pieces = [screening.readable_pieces(Claim(row.claim, [row.evidence])) for _, row in rows]
        features = [screening.features_of(piece) for own in pieces for piece in own]
        counts = np.array(list(map(len, pieces)))
        self.files = np.array([name for name, _ in rows])
        self.is_true = np.array([row.is_true for _, row in rows])
        self.is_read = counts > 0
        self.owner = np.repeat(range(len(rows)), counts)
        self.names = list(features[0])
        self.matrix = np.array([list(each.values()) for each in features])
        self.may_accept = np.array(list(map(screening.may_accept, features)))
        # The story's sources repeat one another, so they stay in one fold.
        self.groups = np.array([name if name == "story.jsonl" else row.evidence for name, row in rows])[
            self.owner
        ]
        self.is_labelled = (self.is_true | (counts == 1))[self.owner]  # a false claim may have true sentences


def cross_validate(read):
    """The regression, and each sentence's log odds of being true by one that never saw its source."""
    labels = read.is_true[read.owner]

    def fit(rows):
        rows = rows[read.is_labelled[rows]]
        return LogisticRegression(max_iter=500).fit(read.matrix[rows], labels[rows])

    scores = np.zeros(len(labels))
    for seen, unseen in GroupKFold(FOLDS).split(labels, groups=read.groups):
        scores[unseen] = fit(seen).decision_function(read.matrix[unseen])
    return fit(np.arange(len(labels))), scores


def train(read):
    model, scores = cross_validate(read)
    # A claim is as good as its worst sentence.
    to_accept, to_refuse = np.where(read.is_read, FAR, -FAR), np.full(len(read.is_read), FAR)
    np.minimum.at(to_accept, read.owner, np.where(read.may_accept, scores, -FAR))
    np.minimum.at(to_refuse, read.owner, scores)
    accept_above = np.quantile(to_accept[~read.is_true], 1 - WRONG_SHARE)
    refuse_below = np.quantile(to_refuse[read.is_true], WRONG_SHARE)
    report(read, to_accept > accept_above, to_refuse < refuse_below)
    return {
        "weights": dict(zip(read.names, model.coef_[0].round(3).tolist(), strict=True)),
        "bias": round(model.intercept_[0], 3),
        "accept_above": round(accept_above, 3),
        "refuse_below": round(refuse_below, 3),
    }


def report(read, accepted, refused):
    for name in [*TRAINED_ON, "all"]:
        rows = (read.files == name) | (name == "all")
        true, false = rows & read.is_true, rows & ~read.is_true
        print(
            f"{name:12} accepts {accepted[false].sum()} of {false.sum()} false,",
            f"refuses {refused[true].sum()} of {true.sum()} true,",
            f"leaves {(~accepted & ~refused)[rows].mean():.0%}",
        )


def main():
    from hindsight_web.embedded.downloads import fetch_models
    from memory.support.screening import WEIGHTS

    fetch_models(for_llm=True)
    WEIGHTS.write_text(json.dumps(train(Readings()), indent=1) + "\n")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "hindsight_web.settings"
    django.setup()
    main()
