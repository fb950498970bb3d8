"""Update the observations and profiles that rest on a changed memory. No model is called."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q

from banks.lock import needs_lock
from banks.models import Bank
from memory import index, lifecycle
from memory.consolidation import beliefs, overruling, patterns, profiles, supersession
from memory.consolidation.beliefs import BeliefChange, supporting_evidence, wording_of
from memory.consolidation.cases import Tags, tag_scopes_of
from memory.models import Evidence, Memory, Observation

Keys = Collection[int]

DERIVED_FIELDS = ("state", "proof_count", "authority", "mentioned_at", "occurred_start", "occurred_end")


@needs_lock
def after_facts_changed(bank: Bank, facts: list[Memory], change: int) -> None:
    """Bring beliefs in line with facts that were retired, revived, retagged or invalidated."""
    by_key = {fact.pk: fact for fact in facts}
    resting = beliefs_resting_on(list(by_key))
    weakened: set[int] = set()
    leaving: dict[Memory, list[Memory]] = defaultdict(list)
    for row in supporting_evidence().filter(fact__in=by_key).select_related("belief").order_by("pk"):
        fact = by_key[row.fact_id]
        if tuple(row.belief.tags) not in tag_scopes_of(fact):
            leaving[row.belief].append(fact)
        elif fact.state == Memory.State.VALID:
            continue
        weakened.add(row.belief_id)
    for belief, retagged in leaving.items():
        _leave_scope(belief, retagged, change)
    for pattern in Memory.objects.filter(pk__in=resting, is_pattern=True) if resting else ():
        own = pattern.evidence.filter(fact__in=by_key).values_list("fact", flat=True)
        if left := [key for key in own if tuple(pattern.tags) not in tag_scopes_of(by_key[key])]:
            patterns.take_facts_from(pattern, left)
    weakened |= update_overruled_facts([fact.pk for fact in facts if fact.is_overruled], change)
    update_observations(bank, resting, change, weakened=weakened)
    supersession.update_valid_until(list(by_key), change)


@needs_lock
def after_fact_edited(fact: Memory, change: int, *, is_reworded: bool) -> None:
    """Update the beliefs on an edited fact. One on it alone takes its words; the fact leaves any other."""
    resting, weakened = beliefs_resting_on([fact.pk]), set()
    for row in supporting_evidence().filter(fact=fact).select_related("belief"):
        weakened.add(row.belief_id)
        is_shared = beliefs.supporting_facts(row.belief).exclude(pk=fact.pk).exists()
        if is_reworded and (is_shared or row.belief.state == Memory.State.INVALIDATED):
            row.delete()
    for pattern in Memory.objects.filter(pk__in=resting, is_pattern=True) if is_reworded else ():
        patterns.take_facts_from(pattern, [fact.pk])
    weakened |= update_overruled_facts([fact.pk], change)
    update_observations(fact.bank, resting, change, weakened=weakened)
    supersession.update_valid_until([fact.pk], change)


@needs_lock
def update_overruled_facts(facts: list[int], change: int) -> set[int]:
    """Mark facts as the rulings on their observations say. Returns the observations that this affects."""
    if not facts:
        return set()
    changed = overruling.mark_facts(facts, change)
    is_concerned = Q(fact__in=changed) | Q(fact__in=facts, fact__is_overruled=True, belief__changed=change)
    rows = supporting_evidence().filter(is_concerned, belief__is_pinned=False)
    observations = rows.exclude(belief__state=Memory.State.INVALIDATED).values_list("belief", flat=True)
    return {*observations, *patterns.resting_on(changed)}


def beliefs_resting_on(facts: list[int]) -> set[int]:
    return set(Evidence.objects.filter(index.among(facts, "fact")).values_list("belief", flat=True))


@needs_lock
def drop_conflicts(belief: Memory) -> None:
    """Delete a reworded belief's conflicts, except those that a person settled, and look for them again."""
    queue_recheck(belief.pk, *_open_rivals_of({belief.pk}))
    supersession.conflicts_involving({belief.pk}).filter(settled_by="").delete()


def _open_rivals_of(keys: set[int]) -> set[int]:
    """The beliefs in open conflict with these. When one conflict goes, the next has to be looked for."""
    pairs = supersession.conflicts_involving(keys).filter(outcome="").values_list("standing", "contrary")
    return {key for pair in pairs for key in pair} - keys


def _leave_scope(belief: Memory, facts: list[Memory], change: int) -> None:
    """Take retagged facts from a belief. One that a person ruled on moves with the last of them instead."""
    scopes: set[Tags] = set.intersection(*map(tag_scopes_of, facts))
    taken = supporting_evidence().filter(fact__in=facts).values_list("belief__tags", flat=True)
    scopes -= set(map(tuple, taken))
    is_emptied = not belief.evidence.filter(supports=True).exclude(fact__in=facts).exists()
    if not (scopes and is_emptied and belief.rulings.filter(undone_at=None).exists()):
        belief.evidence.filter(fact__in=facts).delete()
        return
    rivals = supersession.keys_in_conflicts_with({belief.pk})
    queue_recheck(*_open_rivals_of({belief.pk}))
    supersession.conflicts_involving({belief.pk}).delete()
    belief.tags = list(min(scopes))
    beliefs.save(belief, change)
    update_observations(belief.bank, rivals, change)


@needs_lock
def update_observations(
    bank: Bank, keys: Keys, change: int, *, weakened: Keys = (), up_to_date: Keys = ()
) -> None:
    """Update these observations from their evidence, then what they supersede, then their profiles.

    The `weakened` have lost evidence, or it has changed. For the `up_to_date`, only profiles are left to do.
    """
    to_check = overruling.facts_to_check({*keys, *weakened, *up_to_date})
    weakened = {*weakened, *update_overruled_facts(to_check, change)}
    keys = {*keys, *weakened}
    profile_keys = profiles.affected_by(keys)
    observations = Observation.objects.filter(pk__in=keys, profile_of=None)
    has_evidence = Exists(Evidence.objects.filter(belief=OuterRef("pk"), supports=True))
    if emptied := set(observations.filter(~has_evidence).values_list("pk", flat=True)):
        delete_and_update(bank, emptied, change)
    for belief in observations.order_by("pk"):
        if belief.is_pattern:
            patterns.update_from_evidence(belief, change)
        else:
            _update_from_evidence(belief, change, belief.pk in weakened)
    resolved = supersession.resolve(keys - emptied, change)
    queue_recheck(*resolved.to_recheck)
    profile_keys |= profiles.affected_by({*keys, *up_to_date, *resolved.changed})
    profiles.refresh(bank, profile_keys, change)


@needs_lock
def delete_and_update(bank: Bank, keys: set[int], change: int) -> None:
    """Delete memories. What they superseded holds again, and profiles do without them."""
    rivals, profile_keys = supersession.keys_in_conflicts_with(keys) - keys, profiles.affected_by(keys)
    backing = set(Evidence.objects.filter(index.among(keys, "belief")).values_list("fact", flat=True))
    queue_recheck(*_open_rivals_of(keys))
    Memory.objects.filter(index.among(keys)).only("pk").delete()
    resolved = supersession.resolve(rivals, change)
    queue_recheck(*resolved.to_recheck)
    profiles.refresh(bank, profile_keys | profiles.affected_by(resolved.changed), change)
    supersession.update_valid_until(list(backing - keys), change)
    if weakened := update_overruled_facts(list(backing - keys), change):
        update_observations(bank, weakened, change, weakened=weakened)


def queue_recheck(*keys: int) -> None:
    """Have the next consolidation compare these beliefs with their neighbours again."""
    rows = Evidence.objects.filter(belief__in=keys, supports=True, fact__state=Memory.State.VALID)
    one_each = list(rows.order_by("belief", "fact").distinct("belief").values_list("fact", flat=True))
    lifecycle.mark_unconsolidated(Memory.objects.filter(pk__in=one_each))


def _update_from_evidence(belief: Memory, change: int, is_weakened: bool) -> None:
    previous, before = belief.text, [getattr(belief, name) for name in DERIVED_FIELDS]
    facts, was_valid = beliefs.supporting_facts(belief), belief.state == Memory.State.VALID
    if belief.state != Memory.State.INVALIDATED:
        # A ruling under other tags also takes its facts from under this observation.
        facts = facts if belief.is_pinned else facts.filter(is_overruled=False)
        belief.state = Memory.State.VALID if facts.exists() else Memory.State.RETIRED
    is_valid = belief.state == Memory.State.VALID
    source = facts.filter(text=wording_of(belief)).first()
    if source:
        belief.occurred_start, belief.occurred_end = source.occurred_start, source.occurred_end
    elif is_valid and not belief.is_pinned and (is_weakened or not was_valid):
        reword_from_best_fact(belief, change)
    if is_weakened:
        belief.mentions.all().delete()
        beliefs.copy_mentions([(belief, fact) for fact in facts.values_list("pk", flat=True)])
    beliefs.recount_evidence(belief)
    if is_weakened or before != [getattr(belief, name) for name in DERIVED_FIELDS]:
        beliefs.save(belief, change)
    if is_valid != was_valid:
        beliefs.reindex(belief)
    if is_valid != was_valid or belief.text != previous:
        cause = "restored" if is_valid and not was_valid else "evidence changed"
        beliefs.record_history(BeliefChange(belief, cause, previous))
    if belief.valid_until:
        supersession.update_valid_until(list(facts.values_list("pk", flat=True)), change)


@needs_lock
def reword_from_best_fact(belief: Memory, change: int) -> None:
    """Take the words of the best fact that is left. The others are consolidated anew, as they may differ."""
    facts = Memory.objects.filter(pk__in=belief.evidence.filter(supports=True).values("fact"))
    order = ("is_overruled", "-authority", "-term_count", "pk")
    if source := facts.valid().order_by(*order).first() or facts.order_by(*order).first():
        if source.text != wording_of(belief):
            drop_conflicts(belief)
        beliefs.reword(belief, source, change)
        others = list(facts.valid().exclude(text=source.text).values_list("pk", flat=True))
        if belief.state != Memory.State.INVALIDATED:
            belief.evidence.filter(fact__in=others).delete()
            supersession.update_valid_until(others, change)
            lifecycle.mark_unconsolidated(Memory.objects.filter(pk__in=[source.pk, *others]))
