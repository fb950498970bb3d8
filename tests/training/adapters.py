"""Train a small adapter on a frozen model."""

import random

import torch
from safetensors.torch import save_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

RANK = 8
BATCH_SIZE = 16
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


def load(name, paths, dtype=torch.float32):
    """The model, with an adapter on each of these layers, and its tokenizer."""
    random.seed(0)
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_pretrained(name, dtype=dtype)
    model.eval().requires_grad_(False)
    for path in paths:
        model.set_submodule(path, Adapted(model.get_submodule(path)))
    return model, AutoTokenizer.from_pretrained(name)


def save(model, path):
    save_file(
        {name: weight.half() for name, weight in model.named_parameters() if weight.requires_grad}, path
    )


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


def train(model, tokenizer, examples, epochs, learning_rate):
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(weights)
    steps = epochs * -(-len(examples) // BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, learning_rate, total_steps=steps, pct_start=0.06, anneal_strategy="linear"
    )
    losses = []
    for _ in range(epochs):
        for inputs, allowed in batches(examples, tokenizer):
            logits = model(**inputs).logits.float()
            # A model with one output has the labels 0 and 1.
            chances = torch.nn.functional.pad(logits, (int(logits.shape[1] == 1), 0)).softmax(1)
            loss = -(chances * allowed[:, : chances.shape[1]]).sum(1).log().mean()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            losses.append(loss.item())
            if len(losses) % 50 == 0:
                print(f"step {len(losses)} of {steps}: loss {sum(losses[-50:]) / 50:.3f}", flush=True)
