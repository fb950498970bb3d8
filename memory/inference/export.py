"""Turn a sentence-transformers model into an int8 ONNX file, once.

The server then runs it about three times as fast, and never imports torch.
"""

import json
import logging
import sys
import warnings
from pathlib import Path
from typing import Any

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import DefaultWeightOnlyQuantConfig, MatMulNBitsQuantizer
from safetensors.torch import load_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import AutoModelForTokenClassification, AutoTokenizer

from memory.inference.catalogue import JUDGE_MODEL, SUPPORT_MODEL

MAX_INPUT_TOKENS = 256


class Tagger(torch.nn.Module):
    """A model of names, which gives each token its probability of being a person, a firm and a place."""

    def __init__(self, name: str, device: str, model_kwargs: dict[str, str]) -> None:
        super().__init__()
        self.model = AutoModelForTokenClassification.from_pretrained(name, **model_kwargs).to(device)
        self.tokenizer, self.prompts = AutoTokenizer.from_pretrained(name), dict[str, str]()
        labels = self.model.config.id2label.values()
        self.kinds = torch.tensor([[label[2:] == kind for kind in ("PER", "ORG", "LOC")] for label in labels])

    def forward(self, features: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
        logits = self.model(input_ids=features["input_ids"], attention_mask=features["attention_mask"]).logits
        return {"scores": logits.softmax(-1) @ self.kinds.float()}


class ExportWrapper(torch.nn.Module):
    """The whole model, pooling included, behind the positional arguments that the exporter needs."""

    def __init__(self, model: torch.nn.Module, inputs: list[str], output: str) -> None:
        super().__init__()
        self.model, self.inputs, self.output = model, inputs, output

    def forward(self, *tensors: torch.Tensor) -> torch.Tensor:
        return self.model(dict(zip(self.inputs, tensors, strict=True)))[self.output]


def apply_adapter(model: torch.nn.Module, adapter: Path) -> None:
    """Add an adapter's low-rank changes to the weights of the layers that it names."""
    learned = load_file(adapter)
    for layer in {name.rpartition(".")[0] for name in learned}:
        change = learned[f"{layer}.up"].float() @ learned[f"{layer}.down"].float()
        model.get_parameter(f"{layer}.weight").data += change


def drop_unused_distances(model: torch.nn.Module) -> None:
    """DeBERTa scores 512 relative positions, however short the text. This gives the same, far sooner."""
    encoder: Any = model.get_submodule("deberta.encoder")
    distances = encoder.get_rel_embedding().detach()

    def before_encoding(_encoder: torch.nn.Module, inputs: tuple[torch.Tensor, ...]) -> None:
        width, middle = inputs[0].shape[1], len(distances) // 2
        encoder.get_rel_embedding = lambda: distances[middle - width : middle + width]
        for layer in encoder.layer:
            layer.attention.self.pos_ebd_size = width

    encoder.register_forward_pre_hook(before_encoding)


def quantize_in_blocks(path: Path) -> None:
    """Give each block of 64 values a scale of its own.

    A few of the judge's activations are huge. Under one scale for all, it misses a fifth more of the changes.
    """
    config = DefaultWeightOnlyQuantConfig(bits=8, block_size=64, is_symmetric=True, accuracy_level=4)
    quantizer = MatMulNBitsQuantizer(str(path), algo_config=config)
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))


def export(kind: str, name: str, folder: Path, adapter: Path | None = None) -> None:
    is_embedder = kind == "embedder"
    load = {"embedder": SentenceTransformer, "cross-encoder": CrossEncoder, "tagger": Tagger}[kind]
    model = load(name, device="cpu", model_kwargs={"attn_implementation": "eager", "dtype": "float32"})
    if adapter:
        apply_adapter(model.get_submodule("0.model"), adapter)
    if is_judge := name in (JUDGE_MODEL, SUPPORT_MODEL):
        drop_unused_distances(model.get_submodule("0.model"))
    sample = model.tokenizer(
        ["A sample.", "A longer sample, with padding."], padding=True, return_tensors="pt"
    )
    inputs = list(sample)
    folder.mkdir(parents=True, exist_ok=True)
    exact = folder / "float.onnx"
    torch.onnx.export(
        ExportWrapper(model, inputs, "sentence_embedding" if is_embedder else "scores").eval(),
        tuple(sample.values()),
        exact,
        input_names=inputs,
        output_names=["output"],
        dynamic_axes={"output": {0: "batch"}} | {key: {0: "batch", 1: "tokens"} for key in inputs},
        dynamo=False,
    )
    if is_judge:
        quantize_in_blocks(exact)
    # Seven-bit weights do not saturate on processors that lack VNNI.
    quantize_dynamic(
        exact, folder / "model.onnx", weight_type=QuantType.QInt8, per_channel=True, reduce_range=True
    )
    exact.unlink()
    tokenizer = model.tokenizer.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.enable_truncation(min(MAX_INPUT_TOKENS, model.tokenizer.model_max_length))
    tokenizer.save(str(folder / "tokenizer.json"))
    about = {"prompts": model.prompts, "pad": model.tokenizer.pad_token_id}
    (folder / "about.json").write_text(json.dumps(about))


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the tracer's remarks mean nothing to an operator
    logging.disable(logging.WARNING)
    try:
        export(sys.argv[1], sys.argv[2], *map(Path, sys.argv[3:]))
    except OSError as error:
        sys.exit(str(error))
