"""The small models that run in our own processes: embedder, reranker, entailment, judge, parser, tokenizer.

Each loads on first use. Nothing here may be loaded before a fork.
"""

import gc
import threading

from memory.inference.judges import judge_answers, judge_pairs, judge_support
from memory.inference.networks import embed, embed_query, entail, rerank, rerank_chat
from memory.inference.parser import parse
from memory.inference.tokens import count_tokens

__all__ = [
    "count_tokens",
    "embed",
    "embed_query",
    "entail",
    "judge_answers",
    "judge_pairs",
    "judge_support",
    "parse",
    "rerank",
    "rerank_chat",
    "warm",
    "warm_up",
]

warm = threading.Event()


def warm_up() -> None:
    """Load what requests need, so that the first of them is not slow."""
    text = "A first sentence."
    embed([text])
    rerank(text, [text])
    rerank_chat(text, [text])
    count_tokens(text)
    parse([text])
    gc.freeze()  # or each full collection would walk all of it, and hold up a request
    warm.set()
