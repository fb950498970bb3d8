"""Keep what has been superseded below what replaced it."""

from memory.models import Evidence, Memory
from memory.recall import candidates
from memory.recall.candidates import Candidate
from memory.recall.query import Query

SUCCESSOR_LEAD = 0.02


def put_successors_first(query: Query, pool: list[Candidate]) -> None:
    """Lift each successor just above what it replaced: it answers the same question, in other words."""
    old = {candidate.key: candidate for candidate in pool if candidate.valid_until}
    if not old or query.space.as_of:
        return
    successors = _successors(list(old))
    by_key = {candidate.key: candidate for candidate in pool}
    pool += candidates.load(query, {key for keys in successors.values() for key in keys} - by_key.keys())
    by_key |= {candidate.key: candidate for candidate in pool}
    for key in sorted(successors, key=lambda key: (old[key].valid_until, key)):  # along a chain of changes
        for new in (by_key[successor] for successor in successors[key] if successor in by_key):
            if (lead := old[key].score + SUCCESSOR_LEAD - new.score) > 0:
                new.parts["supersedes"] = new.parts.get("supersedes", 0) + lead
                new.score += lead
    pool.sort(key=lambda candidate: (-candidate.score, -candidate.key))


def _successors(keys: list[int]) -> dict[int, list[int]]:
    """For a belief or the fact behind it: the belief that replaced it, and that belief's facts."""
    superseded = Memory.objects.filter(pk__in=keys, superseded_by__isnull=False)
    beliefs = dict(superseded.values_list("pk", "superseded_by"))
    backing = Evidence.objects.filter(fact__in=keys, belief__superseded_by__isnull=False)
    beliefs |= dict(backing.values_list("fact", "belief__superseded_by"))
    facts: dict[int, list[int]] = {belief: [] for belief in beliefs.values()}
    evidence = Evidence.objects.filter(belief__in=facts, supports=True)
    for belief, fact in evidence.values_list("belief", "fact"):
        facts[belief].append(fact)
    return {key: [belief, *facts[belief]] for key, belief in beliefs.items()}
