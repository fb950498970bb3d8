"""Decide which of two conflicting beliefs holds now, and supersede the other.

What is superseded follows from Conflict rows, so when a side gains evidence, loses it or is ruled on, the
same decision simply runs again. Only the rows that decide something are kept, so a series of values is a
chain, and a change reaches no further than its neighbours in it.

In a conflict, `standing` is the belief that the bank had first, and `contrary` the one that opposed it. A
conflict that is unsure or partial supersedes nothing: its `standing` is the older, and may be outdated.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from banks.lock import needs_lock
from banks.models import Bank
from memory import index
from memory.consolidation import beliefs
from memory.consolidation.beliefs import BeliefChange, supporting_evidence
from memory.consolidation.origins import Age, Origin, origins_of
from memory.models import Authority, Conflict, Evidence, Memory, Observation
from memory.text.layout import Layout
from memory.text.times import MONTHS, WEEKDAYS

Outcome = Conflict.Outcome

TIME_FIELDS = ("mentioned_at", "occurred_start", "occurred_end")
UNDATED = datetime.min.replace(tzinfo=UTC)
DATE = rf"(?:the )?(?:\d|{'|'.join([*MONTHS, *WEEKDAYS])})"
# In "the launch is on 5 May" the date is the value, and does not say when the statement held.
DATE_AS_VALUE = re.compile(rf"\b(?:is|are|to|for|until|by|due|ends|starts)(?: now)?(?: on| in)? {DATE}", re.I)
SINCE = re.compile(r"\b(?:since|as of|from)\b", re.I)


@dataclass(frozen=True)
class HeldPeriod:
    """From when, and at least until when, a fact says that something held."""

    start: datetime
    last: datetime  # the latest time at which it is known to have held


@dataclass(frozen=True)
class Side:
    """One of the two beliefs in a conflict, with what decides between them."""

    belief: Memory
    authority: int
    times: list[HeldPeriod]  # of its strongest facts: a chat remark does not renew an old policy
    spoken_at: dict[int, tuple[int, int]]  # by a conversation's key, the last place where it is said there
    origin: Origin

    @property
    def last(self) -> datetime | None:
        return max((period.last for period in self.times), default=None)

    def is_after(self, other: "Side") -> bool:
        ours, theirs = self.last, other.last
        return bool(ours and theirs and Age(ours, self.origin).is_after(Age(theirs, other.origin)))


class Loss(NamedTuple):
    """When a belief lost a conflict, and to which belief."""

    at: datetime
    winner_key: int
    conflict: Conflict


@dataclass
class Resolution:
    changed: set[int] = field(default_factory=set)  # the keys of beliefs that were superseded or restored
    to_recheck: set[int] = field(default_factory=set)  # of those that lost a rival, and may have another


def held_period(fact: Memory) -> HeldPeriod | None:
    """When a fact says that it held: when it happened, or else when it was mentioned."""
    said, start = fact.mentioned_at, fact.occurred_start
    if not start or DATE_AS_VALUE.search(fact.text) or (said and start > said):
        return HeldPeriod(said, said) if said else None
    end = fact.occurred_end or start
    return HeldPeriod(start, end if not said else said if SINCE.search(fact.text) else min(said, end))


def last_true_at(memory: Memory) -> datetime:
    """The latest time at which a memory says that it held. Those without a time sort first."""
    return period.last if (period := held_period(memory)) else UNDATED


def belongs_to_past_state(fact: Memory, superseded: Memory) -> bool:
    """Whether a fact describes the superseded period, rather than saying that the state holds again."""
    period = held_period(fact)
    if not (period and superseded.valid_until) or period.last <= superseded.valid_until:
        return True
    return conflicts_involving({superseded.pk}).exclude(settled_by="").exclude(outcome=Outcome.BOTH).exists()


def has_state_between(statement: Memory, belief: Memory) -> bool:
    """Whether another state came between a statement and a later belief."""
    ours, theirs = held_period(statement), held_period(belief)
    if not (ours and theirs and ours.last < theirs.last):
        return False
    earlier = Memory.objects.valid().filter(superseded_by=belief).only("text", *TIME_FIELDS)
    return any(ours.last < period.last < theirs.last for period in map(held_period, earlier) if period)


def conflicts_involving(keys: Set[int]) -> QuerySet[Conflict]:
    return Conflict.objects.filter(Q(standing__in=keys) | Q(contrary__in=keys))


def conflicts_between(one: Memory, other: Memory) -> QuerySet[Conflict]:
    return Conflict.objects.filter(standing__in=[one, other], contrary__in=[one, other])


def keys_in_conflicts_with(keys: Set[int]) -> set[int]:
    """The keys of both sides of these beliefs' conflicts."""
    return {key for pair in conflicts_involving(keys).values_list("standing", "contrary") for key in pair}


def settled_by_people(bank: Bank) -> set[int]:
    """The keys of both sides of the conflicts that a person settled."""
    settled = Conflict.objects.filter(bank=bank).exclude(settled_by="")
    return set().union(*settled.values_list("standing", "contrary"))


@needs_lock
def resolve(keys: Set[int], change: int, new_conflicts: Sequence[Conflict] = ()) -> Resolution:
    """Decide these beliefs' conflicts, with the unsaved `new_conflicts`, and supersede the losers."""
    # Load the beliefs that this can change, and every conflict that one of them may lose.
    predecessors = Memory.objects.filter(superseded_by__in=keys).values_list("pk", flat=True)
    conflicts = [*conflicts_involving(keys).order_by("pk"), *new_conflicts]
    reached = {*keys, *predecessors, *_belief_keys(conflicts)}
    conflicts[:0] = _losing_conflicts(reached - keys).exclude(pk__in=[row.pk for row in conflicts if row.pk])
    sides = _load_sides(reached | _belief_keys(conflicts), with_times=_belief_keys(conflicts))
    for row in new_conflicts:
        if (row.is_partial or row.is_unsure) and sides[row.standing_id].is_after(sides[row.contrary_id]):
            row.standing, row.contrary = row.contrary, row.standing
    disputed = _belief_keys(row for row in conflicts if row.pk and not row.outcome)
    before = _in_doubt(row for row in conflicts if row.pk)
    losses = _decide(conflicts, sides)
    # Supersede or restore each. Both ends of a link that moved need their "(earlier: ...)" note again.
    resolution, needing_note = Resolution(), set(keys)
    for key in sorted(reached & sides.keys()):
        belief = sides[key].belief
        until, winner, _ = losses.get(key, (None, None, None))
        if key in keys or (belief.valid_until, belief.superseded_by_id) != (until, winner):
            needing_note |= {key, *filter(None, (belief.superseded_by_id, winner))}
        if belief.valid_until and (not until or until > belief.valid_until):
            resolution.to_recheck.add(key)
        if _set_supersession(belief, until, winner, change):
            resolution.changed.add(key)
    # A current belief whose last open conflict went may contradict another, so it is looked at again.
    kept = _prune(conflicts, sides, deciding=[loss.conflict for loss in losses.values()])
    resolution.changed |= _touch(before ^ _in_doubt(kept), change)
    disputed -= _belief_keys(row for row in kept if not row.outcome)
    resolution.to_recheck |= {key for key in disputed if sides[key].belief.is_current}
    _update_earlier_notes(needing_note, change)
    return resolution


def _belief_keys(conflicts: Iterable[Conflict]) -> set[int]:
    return {key for conflict in conflicts for key in (conflict.standing_id, conflict.contrary_id)}


def _in_doubt(conflicts: Iterable[Conflict]) -> set[tuple[int, int]]:
    """The pairs of beliefs that both stand, though one is disputed or may be outdated."""
    return {(row.standing_id, row.contrary_id) for row in conflicts if not row.outcome or _is_likely(row)}


def _is_likely(conflict: Conflict) -> bool:
    return conflict.outcome == Outcome.BOTH and not conflict.settled_by


def _touch(pairs: set[tuple[int, int]], change: int) -> set[int]:
    """Mark these beliefs as changed, so that the pages and profiles that give them follow."""
    if keys := {key for pair in pairs for key in pair}:
        Memory.objects.filter(pk__in=keys).update(changed=change)
    return keys


def _losing_conflicts(keys: set[int]) -> QuerySet[Conflict]:
    """The conflicts that these beliefs have lost, or may yet lose."""
    lost = Q(standing__in=keys, outcome__in=["", Outcome.CONTRARY])
    lost |= Q(contrary__in=keys, outcome__in=["", Outcome.STANDING])
    return Conflict.objects.filter(lost).order_by("pk")


def _load_sides(keys: set[int], with_times: set[int]) -> dict[int, Side]:
    rows = Evidence.objects.filter(
        index.among(with_times, "belief"), supports=True, fact__state=Memory.State.VALID
    ).select_related("fact")
    rows = rows.annotate(document=F("fact__chunk__part__document"), position=F("fact__chunk__position"))
    read = ("text", "authority", "speaker", "start", *TIME_FIELDS)
    facts, spoken_at = defaultdict(list), defaultdict[int, dict[int, tuple[int, int]]](dict)
    for row in rows.only("belief", *(f"fact__{name}" for name in read)).order_by("position", "fact__start"):
        facts[row.belief_id].append(row.fact)
        if row.fact.speaker:
            spoken_at[row.belief_id][row.document] = (row.position, row.fact.start)
    found = Observation.objects.filter(index.among(keys), profile_of=None).defer("embedding")
    sides, origins = {}, origins_of([belief for belief in found if belief.pk in with_times])
    for belief in found:
        own_facts = facts[belief.pk]
        authority = max((fact.authority for fact in own_facts), default=belief.authority)
        periods = (held_period(fact) for fact in own_facts if fact.authority == authority)
        origin = origins.get(belief, Origin(belief.created_at))
        sides[belief.pk] = Side(belief, authority, list(filter(None, periods)), spoken_at[belief.pk], origin)
    return sides


def _decide(conflicts: list[Conflict], sides: dict[int, Side]) -> dict[int, Loss]:
    """Give each conflict its outcome. Returns each loser's first loss, by its key."""
    losses = defaultdict(list)
    for conflict in conflicts:
        standing, contrary = sides[conflict.standing_id], sides[conflict.contrary_id]
        outcome = conflict.outcome if conflict.settled_by else _outcome(conflict, standing, contrary)
        if outcome != conflict.outcome:
            conflict.outcome, conflict.settled_at = outcome, timezone.now() if outcome else None
            if conflict.pk:
                conflict.save()
        if outcome in (Outcome.STANDING, Outcome.CONTRARY):
            winner, loser = (standing, contrary) if outcome == Outcome.STANDING else (contrary, standing)
            if winner.belief.state == Memory.State.VALID:
                until = _superseded_at(loser, winner, conflict)
                losses[loser.belief.pk].append(Loss(until, winner.belief.pk, conflict))
    return {key: min(own, key=lambda loss: (loss.at, loss.winner_key)) for key, own in losses.items()}


def _prune(conflicts: list[Conflict], sides: dict[int, Side], deciding: list[Conflict]) -> list[Conflict]:
    """Store the conflicts that are needed, delete the others, and return those that are kept.

    Needed are those that supersede a belief, those that a person settled or may undo a ruling on, likely
    changes, and as few open ones as show each disputed belief once: settling one brings up the next.
    """
    kept, dropped, shown = [], [], set[Memory]()
    is_deciding = set(map(id, deciding))  # rows that are not yet saved cannot be hashed
    for conflict in conflicts:
        pair = [sides[conflict.standing_id].belief, sides[conflict.contrary_id].belief]
        is_ruled = conflict.settled_by or any(belief.state == Memory.State.INVALIDATED for belief in pair)
        is_open = not conflict.outcome and all(belief.is_current for belief in pair)
        older, newer = sides[conflict.standing_id], sides[conflict.contrary_id]
        # The doubt ends when the older is said again.
        is_likely = _is_likely(conflict) and older.last and newer.last and not older.is_after(newer)
        is_needed = is_ruled or is_likely or id(conflict) in is_deciding
        if is_needed or (is_open and (conflict.pk or not shown >= {*pair})):
            kept.append(conflict)
            shown.update(pair if is_open else ())
        elif conflict.pk:
            dropped.append(conflict.pk)
    Conflict.objects.filter(pk__in=dropped).delete()
    Conflict.objects.bulk_create(row for row in kept if not row.pk)
    return kept


def _outcome(conflict: Conflict, standing: Side, contrary: Side) -> str:
    if conflict.is_partial or conflict.is_unsure:
        is_at_stake = any(
            side.belief.is_pinned or side.authority == Authority.POLICY for side in (standing, contrary)
        )
        return "" if is_at_stake else Outcome.BOTH
    if _wins_over(contrary, standing):
        return Outcome.CONTRARY
    return Outcome.STANDING if _wins_over(standing, contrary) else ""


def _wins_over(new: Side, old: Side) -> bool:
    if old.belief.is_pinned or new.authority < old.authority or not (new.last and old.last):
        return False
    if new.is_after(old) or old.is_after(new):
        return new.is_after(old)
    if conversations := new.spoken_at.keys() & old.spoken_at.keys():
        return new.spoken_at[max(conversations)] > old.spoken_at[max(conversations)]
    return new.origin.announces_change and not old.origin.announces_change


def _superseded_at(loser: Side, winner: Side, conflict: Conflict) -> datetime:
    if not (last := loser.last):
        return conflict.settled_at or conflict.created_at
    later = [max(period.start, last) for period in winner.times if period.last >= last]
    return min(later or [period.start for period in loser.times])  # with nothing later, it never held


def _set_supersession(belief: Memory, until: datetime | None, winner: int | None, change: int) -> bool:
    """Set or clear a belief's end and successor. Returns whether that changed it."""
    if (belief.valid_until, belief.superseded_by_id) == (until, winner):
        return False
    was_superseded = belief.valid_until is not None
    belief.valid_until, belief.superseded_by_id = until, winner
    beliefs.save(belief, change)
    update_valid_until(list(belief.evidence.filter(supports=True).values_list("fact", flat=True)), change)
    if was_superseded != bool(until):
        beliefs.record_history(BeliefChange(belief, "superseded" if until else "restored", belief.text))
    return True


@needs_lock
def update_valid_until(keys: list[int], change: int) -> None:
    """Set these facts' `valid_until`: a fact is superseded once every observation that it supports is."""
    ends: dict[int, list[datetime | None]] = {key: [] for key in keys}
    for fact, until in supporting_evidence().filter(fact__in=keys).values_list("fact", "belief__valid_until"):
        ends[fact].append(until)
    moved, now = defaultdict(list), timezone.now()
    for key, stored in Memory.objects.filter(pk__in=keys).values_list("pk", "valid_until"):
        until = max(filter(None, ends[key]), default=None) if all(ends[key]) else None
        if until != stored:
            moved[until].append(key)
    for until, facts in moved.items():
        Memory.objects.filter(pk__in=facts).update(valid_until=until, changed=change, updated_at=now)


def _update_earlier_notes(keys: set[int], change: int) -> None:
    """End each belief's text with "(earlier: ...)" for what it superseded, with that state's facts."""
    superseded = Memory.objects.valid().filter(superseded_by__in=keys).defer("embedding")
    last = superseded.order_by("superseded_by", "-valid_until", "-pk").distinct("superseded_by")
    predecessors = {belief.superseded_by_id: belief for belief in last}
    # On an observation, evidence that does not support it is the facts of its earlier state.
    with_earlier_facts = set(
        Evidence.objects.filter(belief__in=keys, supports=False).values_list("belief", flat=True)
    )
    for belief in Observation.objects.filter(pk__in=keys, profile_of=None).defer("embedding").order_by("pk"):
        earlier = predecessors.get(belief.pk)
        if earlier or belief.pk in with_earlier_facts or belief.text != beliefs.wording_of(belief):
            needs_note = earlier and not belief.is_pinned and _was_once_true(earlier, belief)
            _write_earlier_note(belief, earlier if needs_note else None, change)


def _write_earlier_note(belief: Memory, earlier: Memory | None, change: int) -> None:
    layout, previous = Layout.of(belief), belief.text
    text, facts = layout.text, []
    if earlier:
        text = f"{text.rstrip('.')} (earlier: {Layout.of(earlier).statement.rstrip('.')})."
        facts = list(beliefs.supporting_facts(earlier).values_list("pk", flat=True))
    belief.evidence.filter(supports=False).exclude(fact__in=facts).delete()
    known = set(belief.evidence.filter(fact__in=facts).values_list("fact", flat=True))
    added = [fact for fact in facts if fact not in known]
    Evidence.objects.bulk_create(
        Evidence(bank_id=belief.bank_id, belief=belief, fact_id=fact, supports=False) for fact in added
    )
    if text != previous:
        belief.layout = layout.as_dict() if earlier else layout.stored()  # it keeps the bare wording
        beliefs.set_text(belief, text, change)
    if text != previous or added:
        cause = "changed" if facts else "evidence withdrawn"
        beliefs.record_history(BeliefChange(belief, cause, previous, added))


def _was_once_true(earlier: Memory, belief: Memory) -> bool:
    """Whether a superseded belief ever held. It did not if a person kept one that is no newer."""
    if not conflicts_between(belief, earlier).exclude(settled_by="").exists():
        return True
    keys = {belief.pk, earlier.pk}
    sides = _load_sides(keys, with_times=keys)
    ours, theirs = sides[belief.pk].last, sides[earlier.pk].last
    return bool(ours and theirs and theirs < ours)
