"""Which models we use, and where their prepared files are kept."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from django.conf import settings

ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"


@dataclass(frozen=True)
class Model:
    kind: Literal["embedder", "cross-encoder", "tagger"]
    name: str  # on Hugging Face, or a folder

    @property
    def folder(self) -> Path:
        return settings.MODELS_DIR / re.sub(r"[^\w.-]", "--", self.name)


def embedder() -> Model:
    return Model("embedder", settings.EMBEDDING_MODEL)


def reranker() -> Model:
    return Model("cross-encoder", settings.RERANKER_MODEL)


def entailer() -> Model:
    return Model("cross-encoder", ENTAILMENT_MODEL)


def models() -> list[Model]:
    return [embedder(), reranker(), tagger(), entailer()]


def tagger() -> Model:
    return Model("tagger", "dslim/distilbert-NER")


def parser_folder() -> Path:
    return settings.MODELS_DIR / "en_core_web_sm-3.8"
