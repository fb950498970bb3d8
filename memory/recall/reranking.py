"""Have a cross-encoder read the candidates that could come first. The surer the ranking, the fewer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from memory.inference import catalogue, rerank, rerank_chat
from memory.models import Memory
from memory.recall.candidates import Candidate
from memory.recall.latest import could_update, put_latest_first
from memory.recall.query import Query
from memory.recall.ranking import sum_and_sort
from memory.text.speakers import sole_user, with_users_name


@dataclass(frozen=True)
class Depth:
    """How much the reranker reads."""

    texts: int  # at most
    reach: float  # times its `margin`
    later: int  # further statements, which may tell of a change
    unanswered: int  # further characters, whatever their scores, when no answer is among those
    gathered: int  # the same, for a question with many answers


@dataclass(frozen=True)
class Reranker:
    logits: Callable[[str, Sequence[str]], list[float]]
    weight: float  # for each logit above that of an unrelated text
    unrelated: float
    margin: float  # behind the best score, from which it seldom lifts a candidate to the top

    def read(self, query: Query, candidates: list[Candidate], count: int | None = None) -> None:
        """Give a logit to the candidates with the first `count` texts, or to all."""
        if texts := list(dict.fromkeys(map(_text_read, candidates)))[:count]:
            logits = dict(zip(texts, self.logits(query.text, texts), strict=True))
            for candidate in candidates:
                candidate.reranker = logits.get(_text_read(candidate))


GENERAL = Reranker(rerank, weight=0.04, unrelated=-9, margin=0.3)
FOR_CHATS = Reranker(rerank_chat, weight=0.06, unrelated=-8, margin=0.2)


def reranker_for(candidates: list[Candidate]) -> Reranker:
    """Ours for chats is the default one, trained further. It does not stand in for a server's own choice."""
    is_chat = candidates and candidates[0].speaker
    return FOR_CHATS if is_chat and catalogue.reranker().name == catalogue.chat_reranker().name else GENERAL


def as_reranked(query: Query, candidates: list[Candidate]) -> Query:
    """In one user's chats, "Where do I live?" is read with that user's name, as their facts have it."""
    agents = {each.speaker for each in candidates if each.type == Memory.Type.EXPERIENCE}
    user = candidates and candidates[0].speaker and sole_user({each.speaker for each in candidates} - agents)
    return replace(query, text=with_users_name(query.text, user)) if user else query


def blend_reranker(
    query: Query, candidates: list[Candidate], reranker: Reranker, depth: Depth, gathers: bool
) -> None:
    """Add the cross-encoder's logit to the scores that are close to the best. Alone, it orders them worse.

    The best is read even when nothing is close, so that its score compares with those of other queries.
    In talk an answer may have none of the question's words, so more is read if none is found.
    """
    least = candidates[0].score - depth.reach * reranker.margin
    reranker.read(query, [each for each in candidates if each.score >= least or each.bridge], depth.texts)
    read = {each: each.reranker for each in candidates if each.reranker is not None}
    unread, best = [each for each in candidates if each not in read], max(read, key=read.__getitem__)
    asks_for_latest = reranker is FOR_CHATS and query.asks_of_now
    if gathers or (reranker is FOR_CHATS and read[best] < 0):
        room = depth.gathered if gathers else depth.unanswered
        lengths = accumulate(map(len, dict.fromkeys(map(_text_read, unread))))
        reranker.read(query, unread, sum(length <= room for length in lengths))
    elif asks_for_latest:
        reranker.read(query, [each for each in unread if could_update(each, best)], depth.later)
    for candidate in candidates:
        if candidate.reranker is not None:
            candidate.parts["reranker"] = reranker.weight * max(0, candidate.reranker - reranker.unrelated)
    sum_and_sort(candidates)
    if asks_for_latest:
        put_latest_first(candidates)


def _text_read(candidate: Candidate) -> str:
    return f"{candidate.bridge or candidate.cue} {candidate.text}".strip()
