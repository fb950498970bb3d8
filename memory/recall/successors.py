"""Keep what has been replaced, or likely has, below what replaced it."""

from collections import defaultdict

from memory.models import Evidence
from memory.queries.changes import next_beliefs
from memory.recall import candidates
from memory.recall.candidates import Candidate
from memory.recall.query import Query
from memory.recall.reranking import FOR_CHATS, Reranker

SUCCESSOR_LEAD = 0.02
CHECKED_FOR_LIKELY_CHANGE = 20  # of the best candidates
MIN_LIKELY_SUCCESSOR = -3.0  # the chat reranker's log odds that it answers


def put_successors_first(query: Query, pool: list[Candidate], reranker: Reranker) -> None:
    """Lift each successor just above what it replaced: it answers the same question, in other words."""
    if query.space.as_of or not pool:
        return
    by_key = {candidate.key: candidate for candidate in pool}
    checked = [old for rank, old in enumerate(pool) if old.valid_until or rank < CHECKED_FOR_LIKELY_CHANGE]
    successors = _successors([old.key for old in checked])
    pool += candidates.load(query, {key for keys in successors.values() for key in keys} - by_key.keys())
    by_key |= {candidate.key: candidate for candidate in pool}
    replaced = [old for old in checked if old.key in successors]
    # Oldest first, so that the lift goes along a chain of changes.
    for old in sorted(replaced, key=lambda old: (old.valid_until or old.mentioned_at or query.now, old.key)):
        for new in (by_key[key] for key in successors[old.key] if key in by_key):
            if (lead := old.score + SUCCESSOR_LEAD - new.score) > 0 and _may_answer(
                query, reranker, old, new
            ):
                new.parts["supersedes"] = new.parts.get("supersedes", 0) + lead
                new.score += lead
    pool.sort(key=lambda candidate: (-candidate.score, -candidate.key))


def _may_answer(query: Query, reranker: Reranker, old: Candidate, new: Candidate) -> bool:
    """A remark tells of several things, and what only may have changed it is often about another."""
    if old.valid_until or old.reranker is None or reranker is not FOR_CHATS:
        return True
    if new.reranker is None:
        reranker.read(query, [new])
    return (new.reranker or 0) >= MIN_LIKELY_SUCCESSOR


def _successors(keys: list[int]) -> dict[int, list[int]]:
    """For a belief or the fact behind it: the belief that replaced it, and that belief's facts."""
    if not (beliefs := {key: belief for key, (belief, _) in next_beliefs(keys).items()}):
        return {}
    facts = defaultdict(list)
    evidence = Evidence.objects.filter(belief__in=beliefs.values(), supports=True)
    for belief, fact in evidence.values_list("belief", "fact"):
        facts[belief].append(fact)
    return {key: [belief, *facts[belief]] for key, belief in beliefs.items()}
