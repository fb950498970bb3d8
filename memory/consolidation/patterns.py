"""Patterns: observations that generalise from several facts, which keep their own observations too.

A pattern stands only while all its facts do, since its words may count or list them. It takes no part in
merges and conflicts, and a ruling on it leaves its facts alone.
"""

from collections.abc import Collection, Iterable

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet

from banks.lock import needs_lock
from banks.models import Bank
from memory import index, lifecycle
from memory.consolidation import beliefs
from memory.consolidation.beliefs import BeliefChange, supporting_evidence
from memory.consolidation.cases import Tags, tag_scopes_of
from memory.consolidation.engines.contract import MIN_INSTANCES, Pattern, PatternCase
from memory.consolidation.linking import nearest_to_each
from memory.models import Authority, Evidence, Fact, Memory, Mention, Observation

MAX_RELATED = 6  # by meaning, and as many again among the facts of the same entities
MAX_NEAR_PATTERNS = 3
MAX_INSTANCES_SHOWN = 16  # the newest
MIN_RELATED_COSINE = 0.4
MIN_SAME_PATTERN_COSINE = 0.8  # for two that also share facts


def cases_for(bank: Bank, tags: Tags, facts: list[Memory]) -> list[PatternCase]:
    """A case for each new fact that has enough like it, not all from one occasion, or has a pattern near."""
    is_placed = Exists(supporting_evidence().filter(fact=OuterRef("pk"), belief__tags=list(tags)))
    pool = _standing(Fact.objects.filter(is_placed | Q(pk__in=[fact.pk for fact in facts]), bank=bank))
    facts = [fact for fact in facts if fact.authority != Authority.POLICY and not fact.is_overruled]
    stored = Observation.objects.filter(bank=bank, tags=list(tags), is_pattern=True)
    near_facts = nearest_to_each(facts, pool, MAX_RELATED, MIN_RELATED_COSINE)
    near_patterns = nearest_to_each(facts, stored, MAX_NEAR_PATTERNS, MIN_RELATED_COSINE)
    cases = []
    for fact in facts:
        keys = {*near_facts[fact.pk], *_nearest_of_same_entities(fact, pool)}
        related = list(Memory.objects.with_source().filter(pk__in=keys).order_by("pk"))
        is_near = Q(pk__in=near_patterns[fact.pk]) | Q(pk__in=resting_on([fact.pk, *keys]))
        patterns = {
            pattern: list(_facts_of(pattern).order_by("-pk")[:MAX_INSTANCES_SHOWN])
            for pattern in stored.filter(is_near).order_by("pk")
        }
        occasions = {_occasion(one) for one in (fact, *related)}
        if patterns or (len(related) + 1 >= MIN_INSTANCES and len(occasions) > 1):
            cases.append(PatternCase(fact, related, patterns))
    return cases


def _nearest_of_same_entities(fact: Memory, pool: QuerySet[Memory]) -> Iterable[int]:
    """Another instance may be in other words, or in another language, and share only a name."""
    if not (entities := list(fact.mentions.exclude(name=fact.speaker).values_list("entity", flat=True))):
        return []
    named = pool.filter(pk__in=Mention.objects.filter(entity__in=entities).values("memory"))
    return index.nearest(named.exclude(pk=fact.pk), fact.embedding, MAX_RELATED, exact=True)


def _occasion(fact: Memory) -> tuple[int, object]:
    return fact.source.part.document_id, fact.mentioned_at and fact.mentioned_at.date()


def _standing(facts: QuerySet[Memory]) -> QuerySet[Memory]:
    return facts.filter(state=Memory.State.VALID, is_overruled=False)


def _facts_of(pattern: Memory) -> QuerySet[Memory]:
    return _standing(Memory.objects.filter(backs__belief=pattern)).defer("embedding")


def resting_on(facts: Collection[int]) -> set[int]:
    """The keys of the patterns that these facts support."""
    rows = Evidence.objects.filter(index.among(facts, "fact"), belief__is_pattern=True)
    return set(rows.values_list("belief", flat=True))


@needs_lock
def store(bank: Bank, tags: Tags, proposed: Pattern, change: int) -> Memory | None:
    """Store a pattern, or grow the one that it restates. Not if one of its facts has changed meanwhile."""
    read = {fact.pk: fact.text for fact in proposed.facts}
    facts = _standing(Memory.objects.with_source().filter(pk__in=read))
    if {fact.pk: fact.text for fact in facts if tags in tag_scopes_of(fact)} != read:
        return None
    stored = Observation.objects.filter(bank=bank, tags=list(tags), is_pattern=True)
    if proposed.restates:
        pattern = stored.filter(pk=proposed.restates.pk).first()
    else:
        twins = (
            old for old in stored.filter(pk__in=resting_on(read)).order_by("pk") if _is_twin(old, proposed)
        )
        new = Memory(bank=bank, type=Memory.Type.OBSERVATION, tags=list(tags), is_pattern=True)
        pattern = next(twins, new)
    if not pattern or pattern.state == Memory.State.INVALIDATED:
        return None
    previous = pattern.text
    if not pattern.is_pinned:
        pattern.state = Memory.State.VALID
        beliefs.reword(pattern, proposed.wording, change)
        pattern.evidence.exclude(fact__in=_facts_of(pattern)).delete()
    added = sorted(read.keys() - set(pattern.evidence.values_list("fact", flat=True)))
    beliefs.add_evidence([(pattern, fact) for fact in added])
    if added or pattern.text != previous:
        cause = "created" if not previous else "refined" if pattern.text != previous else "reinforced"
        beliefs.record_history(BeliefChange(pattern, cause, previous, added))
    return pattern


def _is_twin(old: Memory, proposed: Pattern) -> bool:
    """Whether a pattern that is proposed as new is this one: calls that run side by side may both find it."""
    ours, theirs = {fact.pk for fact in proposed.facts}, set(old.evidence.values_list("fact", flat=True))
    cosine = np.dot(old.embedding, proposed.wording.embedding)
    is_same_evidence = ours <= theirs if old.state == Memory.State.INVALIDATED else ours == theirs
    return is_same_evidence or (len(ours & theirs) > 1 and cosine >= MIN_SAME_PATTERN_COSINE)


@needs_lock
def update_from_evidence(pattern: Memory, change: int) -> None:
    """Withdraw a pattern that has lost a fact, so that it is stated anew, or bring it back with that fact."""
    facts = list(_facts_of(pattern).select_related("chunk__part").order_by("pk"))
    was_valid = pattern.state == Memory.State.VALID
    if pattern.state != Memory.State.INVALIDATED:
        stands = bool(facts) if pattern.is_pinned else len(facts) == pattern.evidence.count()
        pattern.state = Memory.State.VALID if stands else Memory.State.RETIRED
    pattern.proof_count = len({fact.source.part.document_id for fact in facts})
    pattern.authority = min([Authority.NORMAL, *(fact.authority for fact in facts)])
    pattern.mentioned_at = max((fact.mentioned_at for fact in facts if fact.mentioned_at), default=None)
    beliefs.save(pattern, change)
    pattern.mentions.all().delete()
    beliefs.copy_mentions([(pattern, fact.pk) for fact in facts])
    if was_valid != (pattern.state == Memory.State.VALID):
        beliefs.reindex(pattern)
        beliefs.record_history(BeliefChange(pattern, "withdrawn" if was_valid else "restored", pattern.text))
        queue_search([pattern.pk] if was_valid else [])


@needs_lock
def take_facts_from(pattern: Memory, facts: Collection[int]) -> None:
    """Take out facts that now say something else, or have left its scope.

    Its words may be theirs, so unless a person ruled on it, it loses all its evidence, and with that goes.
    """
    queue_search([pattern.pk], without=facts)
    is_ruled = pattern.rulings.filter(undone_at=None).exists()
    (pattern.evidence.filter(fact__in=facts) if is_ruled else pattern.evidence.all()).delete()


@needs_lock
def queue_search(keys: Collection[int], without: Collection[int] = ()) -> None:
    """Have the next consolidation look for a pattern in the facts that these patterns have left."""
    rows = Evidence.objects.filter(index.among(keys, "belief"), belief__is_pattern=True)
    left = _standing(Memory.objects.filter(pk__in=rows.values("fact"))).exclude(index.among(without))
    lifecycle.mark_unconsolidated(Memory.objects.filter(pk__in=list(left.values_list("pk", flat=True))))
