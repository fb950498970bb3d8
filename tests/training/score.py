"""Score the judge, as the server runs it, on the files that are kept for setting its thresholds."""

import os

import django
import numpy as np

THRESHOLDS = (0.02, 0.05, 0.1, 0.2, 0.5, 0.7, 0.8, 0.9, 0.95)


def report(title, chances):
    if len(chances):
        shares = "".join(f"{np.mean(chances >= threshold):7.3f}" for threshold in THRESHOLDS)
        print(f"  {title:36}{len(chances):5}{shares}")


def main():
    from hindsight_web.embedded.downloads import fetch_models
    from memory.inference import catalogue
    from memory.inference.networks import classify, score
    from tests.training.examples import BOTH, CHANGED, DOES_NOT_ANSWER, SAME, from_files

    rows = {
        "changes that pass the filter": ("pairs", [CHANGED], 3),
        "pairs that both hold, and pass it": ("pairs", [BOTH], 3),
        "changes taken for changes": ("pairs", [CHANGED], 0),
        "others taken for changes": ("pairs", [BOTH, SAME, SAME | BOTH], 0),
        "rewordings taken for the same": ("pairs", [SAME], 1),
        "others taken for the same": ("pairs", [BOTH, CHANGED], 1),
        "answers taken for answers": ("answers", [SAME], 1),
        "others taken for answers": ("answers", [DOES_NOT_ANSWER], 1),
    }
    fetch_models()
    for name, examples in from_files(for_tuning=True).items():
        print(f"{name:43}" + "".join(f"{threshold:7}" for threshold in THRESHOLDS))
        texts = [example.texts for example in examples]
        passing = 1 / (1 + np.exp(-np.array(score(catalogue.pair_filter(), texts))))
        chances = np.column_stack([classify(catalogue.judge(), texts), passing])
        for title, (task, labels, column) in rows.items():
            report(
                title, chances[[each.task == task and each.allowed in labels for each in examples], column]
            )


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "hindsight_web.settings"
    django.setup()
    main()
