"""Let a change flow into what rests on it. No model is called."""

from collections import defaultdict
from collections.abc import Set

from django.db.models import Exists, OuterRef, Q

from banks.banks import needs_lock
from banks.models import Bank
from memory import index, lifecycle
from memory.consolidation import beliefs, overruling, profiles, supersession
from memory.consolidation.beliefs import Change, placements, wording_of
from memory.consolidation.cases import Tags, scopes_of
from memory.models import Evidence, Memory, Observation

FOLLOWED = ("state", "proof_count", "authority", "mentioned_at", "occurred_start", "occurred_end")


@needs_lock
def follow_facts(bank: Bank, facts: list[Memory], change: int) -> None:
    """Bring beliefs in line with facts that were retired, revived, retagged or invalidated."""
    by_key = {fact.pk: fact for fact in facts}
    resting = resting_on(list(by_key))
    shaken: set[int] = set()
    leaving: dict[Memory, list[Memory]] = defaultdict(list)
    for row in placements().filter(fact__in=by_key).select_related("belief").order_by("pk"):
        fact = by_key[row.fact_id]
        if tuple(row.belief.tags) not in scopes_of(fact):
            leaving[row.belief].append(fact)
        elif fact.state == Memory.State.VALID:
            continue
        shaken.add(row.belief_id)
    for belief, its in leaving.items():
        _leave(belief, its, change)
    shaken |= overrule([fact.pk for fact in facts if fact.is_overruled], change)
    settle(bank, resting, change, shaken=shaken)
    supersession.date_facts(list(by_key), change)


@needs_lock
def follow_edit(fact: Memory, change: int, *, is_reworded: bool) -> None:
    """A belief that rests on the fact alone takes its new words. From any other, it is consolidated anew."""
    resting, shaken = resting_on([fact.pk]), set()
    for row in placements().filter(fact=fact).select_related("belief"):
        shaken.add(row.belief_id)
        is_shared = beliefs.live_facts(row.belief).exclude(pk=fact.pk).exists()
        if is_reworded and (is_shared or row.belief.state == Memory.State.INVALIDATED):
            row.delete()
    shaken |= overrule([fact.pk], change)
    settle(fact.bank, resting, change, shaken=shaken)
    supersession.date_facts([fact.pk], change)


@needs_lock
def overrule(facts: list[int], change: int) -> set[int]:
    """Mark facts as the rulings on their observations say. Returns other observations that this shakes."""
    if not facts:
        return set()
    changed = overruling.mark(facts, change)
    is_concerned = Q(fact__in=changed) | Q(fact__in=facts, fact__is_overruled=True, belief__changed=change)
    rows = placements().filter(is_concerned, belief__is_pinned=False)
    return set(rows.exclude(belief__state=Memory.State.INVALIDATED).values_list("belief", flat=True))


def resting_on(facts: list[int]) -> set[int]:
    return set(Evidence.objects.filter(index.among(facts, "fact")).values_list("belief", flat=True))


@needs_lock
def drop_conflicts(belief: Memory) -> None:
    """What was found against a belief's words is void once they change, and is looked for again."""
    look_again(belief.pk, *_disputing({belief.pk}))
    supersession.involving({belief.pk}).filter(settled_by="").delete()


def _disputing(keys: set[int]) -> set[int]:
    """The beliefs in open conflict with these. When one conflict goes, the next has to be looked for."""
    pairs = supersession.involving(keys).filter(outcome="").values_list("standing", "contrary")
    return {key for pair in pairs for key in pair} - keys


def _leave(belief: Memory, facts: list[Memory], change: int) -> None:
    """Retagged facts leave a scope. A belief that a person ruled on goes with the last of them."""
    scopes: set[Tags] = set.intersection(*map(scopes_of, facts))
    taken = placements().filter(fact__in=facts).values_list("belief__tags", flat=True)
    scopes -= set(map(tuple, taken))
    is_emptied = not belief.evidence.filter(supports=True).exclude(fact__in=facts).exists()
    if not (scopes and is_emptied and belief.rulings.filter(undone_at=None).exists()):
        belief.evidence.filter(fact__in=facts).delete()
        return
    sides = supersession.rivals_of({belief.pk})
    look_again(*_disputing({belief.pk}))
    supersession.involving({belief.pk}).delete()
    belief.tags = list(min(scopes))
    beliefs.save(belief, change)
    settle(belief.bank, sides, change)


@needs_lock
def settle(
    bank: Bank,
    keys: Set[int],
    change: int,
    *,
    shaken: Set[int] = frozenset(),
    settled: Set[int] = frozenset(),
) -> None:
    """Make observations follow their evidence, and profiles follow them and those already `settled`.

    Those that are `shaken` have lost some evidence, or it has changed.
    """
    shaken = {*shaken, *overrule(overruling.beneath({*keys, *shaken, *settled}), change)}
    keys = {*keys, *shaken}
    subjects = profiles.resting_on(keys)
    observations = Observation.objects.filter(pk__in=keys, profile_of=None)
    has_evidence = Exists(Evidence.objects.filter(belief=OuterRef("pk"), supports=True))
    if emptied := set(observations.filter(~has_evidence).values_list("pk", flat=True)):
        delete(bank, emptied, change)
    for belief in observations.order_by("pk"):
        _follow_evidence(belief, change, belief.pk in shaken)
    resolved = supersession.resolve(keys - emptied, change)
    look_again(*resolved.exposed)
    profiles.refresh(bank, subjects | profiles.resting_on({*keys, *settled, *resolved.changed}), change)


@needs_lock
def delete(bank: Bank, keys: set[int], change: int) -> None:
    """Delete memories. What they superseded holds again, and profiles do without them."""
    rivals, subjects = supersession.rivals_of(keys) - keys, profiles.resting_on(keys)
    backing = set(Evidence.objects.filter(index.among(keys, "belief")).values_list("fact", flat=True))
    look_again(*_disputing(keys))
    Memory.objects.filter(index.among(keys)).only("pk").delete()
    resolved = supersession.resolve(rivals, change)
    look_again(*resolved.exposed)
    profiles.refresh(bank, subjects | profiles.resting_on(resolved.changed), change)
    supersession.date_facts(list(backing - keys), change)
    if shaken := overrule(list(backing - keys), change):
        settle(bank, shaken, change, shaken=shaken)


def look_again(*keys: int) -> None:
    """Have these beliefs compared with their neighbours once more."""
    rows = Evidence.objects.filter(belief__in=keys, supports=True, fact__state=Memory.State.VALID)
    one_each = list(rows.order_by("belief", "fact").distinct("belief").values_list("fact", flat=True))
    lifecycle.reconsider(Memory.objects.filter(pk__in=one_each))


def _follow_evidence(belief: Memory, change: int, is_shaken: bool) -> None:
    previous, before = belief.text, [getattr(belief, name) for name in FOLLOWED]
    facts, was_valid = beliefs.live_facts(belief), belief.state == Memory.State.VALID
    if belief.state != Memory.State.INVALIDATED:
        # A ruling under other tags also takes its facts from under this observation.
        facts = facts if belief.is_pinned else facts.filter(is_overruled=False)
        belief.state = Memory.State.VALID if facts.exists() else Memory.State.RETIRED
    is_valid = belief.state == Memory.State.VALID
    source = facts.filter(text=wording_of(belief)).first()
    if source:
        belief.occurred_start, belief.occurred_end = source.occurred_start, source.occurred_end
    elif is_valid and not belief.is_pinned and (is_shaken or not was_valid):
        fall_back(belief, change)
    if is_shaken:
        belief.mentions.all().delete()
        beliefs.copy_mentions([(belief, fact) for fact in facts.values_list("pk", flat=True)])
    beliefs.recount(belief)
    if is_shaken or before != [getattr(belief, name) for name in FOLLOWED]:
        beliefs.save(belief, change)
    if is_valid != was_valid:
        beliefs.reindex(belief)
    if is_valid != was_valid or belief.text != previous:
        cause = "restored" if is_valid and not was_valid else "evidence changed"
        beliefs.record(Change(belief, cause, previous))
    if belief.valid_until:
        supersession.date_facts(list(facts.values_list("pk", flat=True)), change)


@needs_lock
def fall_back(belief: Memory, change: int) -> None:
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
            supersession.date_facts(others, change)
            lifecycle.reconsider(Memory.objects.filter(pk__in=[source.pk, *others]))
