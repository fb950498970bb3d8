"""Train the judge's adapter: `make judge`. It takes about an hour of one core that has bfloat16."""

import argparse
import os
import random
from pathlib import Path

import django
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from memory.inference.export import drop_unused_distances

RANK = 8
FROZEN_LAYERS = 4  # the lowest; going back through them would cost a third more
ADAPTED = ["attention.self.query_proj", "attention.self.value_proj", "attention.output.dense"]
ADAPTED += ["intermediate.dense", "output.dense"]
BATCH_SIZE = 16
LEARNING_RATE = 7e-4
MAX_TOKENS = 192


class Adapted(torch.nn.Module):
    """A frozen linear layer, and a low-rank change to its weights that is learned (LoRA)."""

    def __init__(self, layer):
        super().__init__()
        self.layer = layer
        self.down = torch.nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(layer.out_features, RANK))

    def forward(self, values):
        return self.layer(values) + values @ self.down.T.to(values.dtype) @ self.up.T.to(values.dtype)


def load(name):
    model = AutoModelForSequenceClassification.from_pretrained(name, dtype=torch.bfloat16)
    model.eval().requires_grad_(False)
    encoder = model.deberta.encoder
    layers = range(FROZEN_LAYERS, len(encoder.layer))
    paths = [f"deberta.encoder.layer.{layer}.{part}" for layer in layers for part in ADAPTED]
    for path in [*paths, "pooler.dense", "classifier"]:
        model.set_submodule(path, Adapted(model.get_submodule(path)))
    drop_unused_distances(model)
    return model, AutoTokenizer.from_pretrained(name)


def batches(examples, tokenizer):
    """Shuffled batches, each of about one length: the inputs, and a mask of the right labels."""
    lengths = [
        len(ids) + random.random() * 3 for ids in tokenizer([each.texts for each in examples]).input_ids
    ]
    order = sorted(range(len(examples)), key=lengths.__getitem__)
    groups = [order[start : start + BATCH_SIZE] for start in range(0, len(order), BATCH_SIZE)]
    for group in random.sample(groups, len(groups)):
        texts = [examples[at].texts for at in group]
        inputs = tokenizer(texts, padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt")
        yield inputs, torch.tensor([[label in examples[at].allowed for label in range(3)] for at in group])


def train(model, tokenizer, examples, epochs):
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights)
    steps = epochs * -(-len(examples) // BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.06, anneal_strategy="linear"
    )
    losses = []
    for _ in range(epochs):
        for inputs, allowed in batches(examples, tokenizer):
            chances = model(**inputs).logits.float().softmax(1)
            loss = -(chances * allowed).sum(1).log().mean()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            losses.append(loss.item())
            if len(losses) % 50 == 0:
                print(f"step {len(losses)} of {steps}: loss {sum(losses[-50:]) / 50:.3f}", flush=True)


def main():
    from memory.inference import catalogue
    from tests.training import examples

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=2)
    parser.add_argument("--output", type=Path, default=catalogue.JUDGE_ADAPTER)
    parser.add_argument("--start-from", type=Path, help="an adapter to train further")
    options = parser.parse_args()
    random.seed(0)
    torch.manual_seed(0)
    sources = examples.from_files(for_tuning=False) | {"real text": examples.from_real_text()}
    print({name: len(found) for name, found in sources.items()}, flush=True)
    model, tokenizer = load(catalogue.JUDGE_MODEL)
    if options.start_from:
        model.load_state_dict(load_file(options.start_from), strict=False)
    train(model, tokenizer, [example for found in sources.values() for example in found], options.epochs)
    learned = {name: weight.half() for name, weight in model.named_parameters() if weight.requires_grad}
    save_file(learned, options.output)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "hindsight_web.settings"
    django.setup()
    main()
