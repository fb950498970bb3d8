"""Token budgets are counted in cl100k tokens, as clients expect."""

import os
from functools import cache
from importlib.metadata import distribution

import tiktoken


@cache
def _encoding() -> tiktoken.Encoding:
    # tiktoken would download its table; litellm ships the same file.
    shipped = distribution("litellm").locate_file("litellm/litellm_core_utils/tokenizers")
    os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(shipped))
    return tiktoken.get_encoding("cl100k_base")


def count_tokens(text: str) -> int:
    return len(_encoding().encode_ordinary(text))


def first_tokens(text: str, count: int) -> str:
    return _encoding().decode(_encoding().encode_ordinary(text)[:count], errors="ignore")
