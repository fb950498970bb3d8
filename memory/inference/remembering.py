"""Keep a network's recent scores.

A page's refresh meets nearly the same texts as its last one did, and an answer scores its shortlist twice.
"""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence

from memory.inference import judges, networks

Scorer = Callable[[str, Sequence[str]], list[float]]

MAX_SCORES = 50_000  # those of some 500 pages, in about 10 MB


def remembering(scorer: Scorer) -> Scorer:
    """The same scorer of texts against a question, which reads each pair once. It keeps no text."""
    known: OrderedDict[bytes, float] = OrderedDict()
    lock = threading.Lock()

    def score(question: str, texts: Sequence[str]) -> list[float]:
        keys = [hashlib.sha256(ascii((question, text)).encode()).digest() for text in texts]
        with lock:
            scores = {key: known[key] for key in keys if key in known}
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in scores}
        scores |= zip(new, scorer(question, list(new.values())) if new else [], strict=True)
        with lock:
            for key, value in scores.items():
                known[key] = value
                known.move_to_end(key)
            while len(known) > MAX_SCORES:
                known.popitem(last=False)
        return [scores[key] for key in keys]

    return score


rerank = remembering(networks.rerank)
rerank_chat = remembering(networks.rerank_chat)
judge_answers = remembering(judges.judge_answers)
