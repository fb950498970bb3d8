"""Have a cross-encoder read the best candidates beside the query."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from memory.inference import catalogue, rerank, rerank_chat
from memory.models import Memory
from memory.recall.candidates import Candidate
from memory.recall.query import Query
from memory.recall.ranking import sum_and_sort
from memory.recall.successors import SUCCESSOR_LEAD

USUAL_TOKENS = 45  # of a statement; a chat's are shorter, so up to twice as many are read in the same time
# In the chat reranker's log odds: what a later statement needs to count as an answer too.
MIN_LATER_ANSWER, MAX_BEHIND_BEST = -1.0, 4.0


@dataclass(frozen=True)
class Reranker:
    logits: Callable[[str, Sequence[str]], list[float]]
    weight: float  # for each logit above that of an unrelated text
    unrelated: float

    def read(self, query: Query, candidates: list[Candidate], count: int | None = None) -> None:
        """Give a logit to the candidates with the first `count` texts, or to all."""
        texts = {memory: f"{memory.bridge or memory.cue} {memory.text}".strip() for memory in candidates}
        head = list(dict.fromkeys(texts.values()))[:count]
        logits = dict(zip(head, self.logits(query.text, head), strict=True))
        for candidate, text in texts.items():
            candidate.reranker = logits.get(text)


GENERAL = Reranker(rerank, weight=0.04, unrelated=-9)
FOR_CHATS = Reranker(rerank_chat, weight=0.06, unrelated=-6)


def reranker_for(candidates: list[Candidate]) -> Reranker:
    """Ours for chats is the default one, trained further. It does not stand in for a server's own choice."""
    is_chat = candidates and candidates[0].speaker
    return FOR_CHATS if is_chat and catalogue.reranker().name == catalogue.chat_reranker().name else GENERAL


def blend_reranker(query: Query, candidates: list[Candidate], reranker: Reranker, count: int) -> None:
    """Add the cross-encoder's logit to the best `count` scores. Alone, it orders them worse."""
    if reranker is FOR_CHATS:
        lengths = list({candidate.text: candidate.token_count for candidate in candidates}.values())
        count = max(count, sum(total <= count * USUAL_TOKENS for total in accumulate(lengths[: 2 * count])))
    reranker.read(query, candidates, count)
    for candidate in candidates:
        if candidate.reranker is not None:
            candidate.parts["reranker"] = reranker.weight * max(0, candidate.reranker - reranker.unrelated)
    sum_and_sort(candidates)
    if reranker is FOR_CHATS and query.asks_of_now:
        _put_latest_answer_first(candidates)


def _put_latest_answer_first(candidates: list[Candidate]) -> None:
    """People tell of a change in other words, which consolidation may not have linked to the old ones."""
    logits = {
        each: each.reranker
        for each in candidates
        if each.reranker is not None and (each.is_lasting or each.type != Memory.Type.EXPERIENCE)
    }
    best = next(iter(logits), None)
    if not (best and best.speaker and best.mentioned_at):
        return
    floor = max(MIN_LATER_ANSWER, logits[best] - MAX_BEHIND_BEST)
    later = {
        each: (each.mentioned_at, logit)
        for each, logit in logits.items()
        if logit >= floor and each.mentioned_at and each.mentioned_at > best.mentioned_at
        if each.speaker == best.speaker and each.authority >= best.authority
    }
    if later:
        latest = max(later, key=later.__getitem__)
        latest.parts["latest"] = candidates[0].score + SUCCESSOR_LEAD / 2 - latest.score
        sum_and_sort(candidates)
