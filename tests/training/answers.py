"""Fit the weights with which reflect adds up the judge and the reranker for a chat's statements.

It reads people whom the judge was not trained on: `python -m tests.training.answers [how many]`.
"""

import os
import sys

import django
import numpy as np
from sklearn.linear_model import LogisticRegression

from tests.training.reading import read_people


def judged_questions(people):
    """For each question: whether a line answers it, and for each line judged, its scores and if it does."""
    from knowledge.reflect.engines.local.choosing import STATEMENTS_JUDGED
    from knowledge.reflect.engines.local.judgement import judge_logits
    from memory.inference import rerank

    for person in people:
        texts = [f"{person.name}: {line.text}" for line in person.lines]
        for slot, question in person.questions:
            fits = np.array(rerank(question, texts))
            best = np.argsort(-fits)[:STATEMENTS_JUDGED]
            scores = np.column_stack([judge_logits(question, [texts[at] for at in best]), fits[best]])
            lines = [person.lines[at] for at in best]
            yield slot != "?", scores, np.array([slot in line.stated | line.repeated for line in lines])


def main(count=5):
    questions = list(judged_questions(read_people("tuning.txt")[: int(count)]))
    _, scores, labels = zip(*questions, strict=True)
    model = LogisticRegression(C=10).fit(np.vstack(scores), np.concatenate(labels))
    print("judge, reranker, bias:", *np.round([*model.coef_[0], *model.intercept_], 2))
    for floor in (-2, -1.5, -1, -0.5, 0):
        passing = [(has, own, model.decision_function(rows) >= floor) for has, rows, own in questions]
        answered = np.mean([(own & passes).any() for has, own, passes in passing if has])
        declined = np.mean([not passes.any() for has, _, passes in passing if not has])
        print(f"from {floor:4}: answered {answered:.2f}, rightly declined {declined:.2f}")


if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hindsight_web.settings")
    django.setup()
    main(*sys.argv[1:])
