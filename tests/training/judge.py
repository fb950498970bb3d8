"""Train the judge, its filter and the chat reranker: `make judge`, an hour of a core that has bfloat16."""

import argparse
import os

import django
import torch

from memory.inference import catalogue
from tests.training import adapters, examples

JUDGE_LAYERS = range(4, 12)  # going back through the lowest four would cost a third more
FEED_FORWARD = ["attention.output.dense", "intermediate.dense", "output.dense"]


def drop_unused_distances(model):
    """DeBERTa scores 512 relative positions, however short the text. This gives the same, far sooner."""
    encoder = model.get_submodule("deberta.encoder")
    distances = encoder.get_rel_embedding().detach()

    def before_encoding(_encoder, inputs):
        width, middle = inputs[0].shape[1], len(distances) // 2
        encoder.get_rel_embedding = lambda: distances[middle - width : middle + width]
        for layer in encoder.layer:
            layer.attention.self.pos_ebd_size = width

    encoder.register_forward_pre_hook(before_encoding)


def train_judge():
    parts = ["attention.self.query_proj", "attention.self.value_proj", *FEED_FORWARD]
    paths = [f"deberta.encoder.layer.{layer}.{part}" for layer in JUDGE_LAYERS for part in parts]
    paths += ["pooler.dense", "classifier"]
    model, tokenizer = adapters.load(catalogue.JUDGE_MODEL, paths, torch.bfloat16)
    drop_unused_distances(model)
    adapters.train(model, tokenizer, examples.for_training(), epochs=2, learning_rate=1e-3)
    adapters.save(model, catalogue.JUDGE_ADAPTER)


def train_filter():
    _train_small(catalogue.pair_filter(), examples.for_filter(), epochs=2)


def train_chat_reranker():
    _train_small(catalogue.chat_reranker(), examples.for_chat_reranker(), epochs=3)


def _train_small(target, data, epochs):
    parts = ["attention.self.query", "attention.self.value", *FEED_FORWARD]
    paths = [f"bert.encoder.layer.{layer}.{part}" for layer in range(6) for part in parts]
    model, tokenizer = adapters.load(target.name, [*paths, "bert.pooler.dense", "classifier"])
    adapters.train(model, tokenizer, data, epochs=epochs, learning_rate=1.5e-3)
    adapters.save(model, target.adapter)


def main():
    trainers = {"judge": train_judge, "filter": train_filter, "chat-reranker": train_chat_reranker}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=trainers)
    only = parser.parse_args().only
    for name in [only] if only else trainers:
        trainers[name]()


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "hindsight_web.settings"
    django.setup()
    main()
