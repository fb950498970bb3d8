"""Train the judge and its filter: `make judge`. It takes an hour of one core that has bfloat16."""

import argparse
import os

import django

from memory.inference import catalogue
from memory.inference.export import drop_unused_distances
from tests.training import adapters, examples

JUDGE_LAYERS = range(4, 12)  # going back through the lowest four would cost a third more
FEED_FORWARD = ["attention.output.dense", "intermediate.dense", "output.dense"]


def train_judge(data):
    parts = ["attention.self.query_proj", "attention.self.value_proj", *FEED_FORWARD]
    paths = [f"deberta.encoder.layer.{layer}.{part}" for layer in JUDGE_LAYERS for part in parts]
    model, tokenizer = adapters.load(catalogue.JUDGE_MODEL, [*paths, "pooler.dense", "classifier"])
    drop_unused_distances(model)
    adapters.train(model, tokenizer, data, epochs=2, learning_rate=1e-3)
    adapters.save(model, catalogue.JUDGE_ADAPTER)


def train_filter(data):
    """The filter learns only to tell pairs that both hold from the rest."""
    pairs = [each for each in data if each.task == "pairs" and len(each.allowed) == 1]
    pairs = [each._replace(allowed={int(each.allowed != examples.BOTH)}) for each in pairs]
    parts = ["attention.self.query", "attention.self.value", *FEED_FORWARD]
    paths = [f"bert.encoder.layer.{layer}.{part}" for layer in range(6) for part in parts]
    model, tokenizer = adapters.load(catalogue.FILTER_MODEL, [*paths, "bert.pooler.dense", "classifier"])
    adapters.train(model, tokenizer, pairs, epochs=2, learning_rate=1.5e-3)
    adapters.save(model, catalogue.FILTER_ADAPTER)


def main():
    trainers = {"judge": train_judge, "filter": train_filter}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=trainers)
    only = parser.parse_args().only
    sources = examples.from_files(for_tuning=False) | {"real text": examples.from_real_text()}
    print({name: len(found) for name, found in sources.items()}, flush=True)
    for name in [only] if only else trainers:
        trainers[name]([example for found in sources.values() for example in found])


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "hindsight_web.settings"
    django.setup()
    main()
