"""Have a cross-encoder read the candidates that could come first. The surer the ranking, the fewer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from memory.inference import catalogue, rerank, rerank_chat
from memory.models import Memory
from memory.recall.candidates import Candidate
from memory.recall.neighbours import MAX_CONVERSATION_PAUSE
from memory.recall.query import Query
from memory.recall.ranking import sum_and_sort
from memory.recall.successors import SUCCESSOR_LEAD
from memory.text.speakers import sole_user, with_users_name

# What a later statement needs to count as an answer too, in the chat reranker's log odds: the least, and
# how far behind the earlier answer it may be. Set on tests/training/chats/tuning.txt.
USUAL_CHANGE, RARE_CHANGE = (0.0, 4.0), (1.0, 2.0)


@dataclass(frozen=True)
class Depth:
    """How much the reranker reads."""

    texts: int  # at most
    reach: float  # times its `margin`
    later: int  # further statements, which may tell of a change
    gathered: int  # characters, for a question with many answers, whatever their scores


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
FOR_CHATS = Reranker(rerank_chat, weight=0.07, unrelated=-6, margin=0.2)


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
    """
    if gathers:
        lengths = accumulate(map(len, dict.fromkeys(map(_text_read, candidates))))
        reranker.read(query, candidates, 1 + sum(length <= depth.gathered for length in lengths))
    else:
        least = candidates[0].score - depth.reach * reranker.margin
        reranker.read(query, [each for each in candidates if each.score >= least or each.bridge], depth.texts)
    for candidate in candidates:
        if candidate.reranker is not None:
            candidate.parts["reranker"] = reranker.weight * max(0, candidate.reranker - reranker.unrelated)
    sum_and_sort(candidates)
    if reranker is FOR_CHATS and query.asks_of_now:
        _put_latest_answer_first(query, candidates, depth.later)


def _put_latest_answer_first(query: Query, candidates: list[Candidate], count: int) -> None:
    """People tell of a change in other words, which consolidation may not have linked to the old ones.

    Such words may score far behind, so `count` more are read. They keep their places unless they answer.
    """
    if not (best := next((it for it in candidates if it.reranker is not None and _is_statement(it)), None)):
        return
    unread = [each for each in candidates if each.reranker is None and _could_update(each, best)]
    FOR_CHATS.read(query, [each for each in unread if not _in_one_sitting(each, best)], count)
    answer = _next_answer(candidates, best, is_first_change=True)
    while answer:
        answer.parts["latest"] = candidates[0].score + SUCCESSOR_LEAD / 2 - answer.score
        sum_and_sort(candidates)
        answer = _next_answer(candidates, answer, is_first_change=False)


def _next_answer(candidates: list[Candidate], old: Candidate, *, is_first_change: bool) -> Candidate | None:
    """The later statement that answers best, if any does. A second change, or one in a sitting, is rarer."""
    logits = {}
    for candidate in candidates:
        if candidate.reranker is not None and old.reranker is not None and _could_update(candidate, old):
            is_usual = is_first_change and not _in_one_sitting(candidate, old)
            least, behind = USUAL_CHANGE if is_usual else RARE_CHANGE
            if candidate.reranker >= max(least, old.reranker - behind):
                logits[candidate] = candidate.reranker
    return max(logits, key=logits.__getitem__, default=None)


def _text_read(candidate: Candidate) -> str:
    return f"{candidate.bridge or candidate.cue} {candidate.text}".strip()


def _is_statement(candidate: Candidate) -> bool:
    """Not an assistant's advice or pleasantry."""
    return candidate.is_lasting or candidate.type != Memory.Type.EXPERIENCE


def _could_update(candidate: Candidate, earlier: Candidate) -> bool:
    return bool(
        candidate.speaker == earlier.speaker != ""
        and candidate.mentioned_at
        and earlier.mentioned_at
        and candidate.mentioned_at > earlier.mentioned_at
        and candidate.authority >= earlier.authority
        and _is_statement(candidate)
    )


def _in_one_sitting(one: Candidate, other: Candidate) -> bool:
    first, second = one.mentioned_at, other.mentioned_at
    return bool(first and second and abs(first - second) <= MAX_CONVERSATION_PAUSE)
