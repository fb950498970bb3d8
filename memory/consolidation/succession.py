"""Which of two beliefs that cannot both hold does hold now. Call these with the bank's write lock held.

Every contradiction is kept as a Conflict, and what is superseded follows from those rows. So when a side
gains evidence, loses it or is ruled on, the same reckoning simply runs again.
"""

import re
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cache

from django.db.models import Q, QuerySet
from django.utils import timezone

from memory.consolidation import beliefs
from memory.consolidation.beliefs import Change
from memory.consolidation.cases import placements
from memory.layout import Layout
from memory.models import Conflict, Evidence, Memory, Observation
from memory.times import MONTHS, WEEKDAYS

Outcome = Conflict.Outcome

EARLIER = " (earlier: "
TIMES = ("mentioned_at", "occurred_start", "occurred_end")
DATE = rf"(?:the )?(?:\d|{'|'.join([*MONTHS, *WEEKDAYS])})"
# In "the launch is on 5 May" the date is the value, and does not say when the statement held.
DATE_AS_VALUE = re.compile(rf"\b(?:is|are|to|for|until|by|due|ends|starts)(?: now)?(?: on| in)? {DATE}", re.I)
SINCE = re.compile(r"\b(?:since|as of|from)\b", re.I)
TELLS_CHANGE = re.compile(r"\b(?:now|no longer|any ?more|instead|switched|moved|stopped|changed)\b", re.I)


@dataclass(frozen=True)
class Held:
    """From when, and at least until when, a fact says that something held."""

    start: datetime
    last: datetime


@dataclass(frozen=True)
class Side:
    belief: Memory
    authority: int
    times: list[Held]  # of its strongest facts: a chat remark does not renew an old policy

    @property
    def last(self) -> datetime | None:
        return max((each.last for each in self.times), default=None)


def held(fact: Memory) -> Held | None:
    said, start = fact.mentioned_at, fact.occurred_start
    if not start or DATE_AS_VALUE.search(fact.text) or (said and start > said):
        return Held(said, said) if said else None
    end = fact.occurred_end or start
    return Held(start, end if not said else said if SINCE.search(fact.text) else min(said, end))


def falls_within(fact: Memory, superseded: Memory) -> bool:
    """Whether a fact is more of a superseded state, rather than its return."""
    when = held(fact)
    if not (when and superseded.valid_until) or when.last <= superseded.valid_until:
        return True
    return involving({superseded.pk}).exclude(settled_by="").exclude(outcome=Outcome.BOTH).exists()


def involving(keys: set[int]) -> QuerySet[Conflict]:
    return Conflict.objects.filter(Q(standing__in=keys) | Q(contrary__in=keys))


def between(one: Memory, other: Memory) -> QuerySet[Conflict]:
    return Conflict.objects.filter(standing__in=[one, other], contrary__in=[one, other])


def rivals_of(keys: set[int]) -> set[int]:
    return {key for pair in involving(keys).values_list("standing", "contrary") for key in pair}


def tied_to(keys: set[int]) -> set[int]:
    """Beliefs that still show a succession, though its conflict or its other side may just have gone."""
    shows_one = Q(valid_until__isnull=False) | Q(text__contains=EARLIER)
    ours = Observation.objects.filter(shows_one, pk__in=keys).values_list("pk", "superseded_by")
    theirs = Memory.objects.filter(superseded_by__in=keys).values_list("pk", "superseded_by")
    return {key for pair in (*ours, *theirs) for key in pair if key}


def resolve(keys: set[int], change: int) -> set[int]:
    """Settle these beliefs' conflicts and supersede the losers. Returns those that hold again."""
    side = cache(_side)
    keys = set(Memory.objects.filter(pk__in=keys | rivals_of(keys)).values_list("pk", flat=True))
    ends: dict[int, list[tuple[datetime, int]]] = {key: [] for key in sorted(keys)}
    for conflict in involving(keys):
        standing, contrary = side(conflict.standing_id), side(conflict.contrary_id)
        if not conflict.settled_by:
            _decide(conflict, standing, contrary)
        if conflict.outcome in (Outcome.STANDING, Outcome.CONTRARY):
            winner, loser = (
                (standing, contrary) if conflict.outcome == Outcome.STANDING else (contrary, standing)
            )
            if loser.belief.pk in ends and winner.belief.state == Memory.State.VALID:
                ends[loser.belief.pk].append((_end(loser, winner, conflict), winner.belief.pk))
    restored = {
        key for key, its in ends.items() if _supersede(side(key).belief, min(its, default=None), change)
    }
    for key in {*ends, *(winner for its in ends.values() for _, winner in its)}:
        _tell_earlier(side(key).belief, change)
    return restored


def _side(key: int) -> Side:
    belief = Memory.objects.get(pk=key)
    facts = list(beliefs.live_facts(belief).only("text", "authority", *TIMES))
    authority = max((fact.authority for fact in facts), default=belief.authority)
    return Side(
        belief, authority, [it for fact in facts if fact.authority == authority and (it := held(fact))]
    )


def _decide(conflict: Conflict, standing: Side, contrary: Side) -> None:
    outcome = ""
    if _overtakes(contrary, standing) and not conflict.is_partial:
        outcome = Outcome.CONTRARY
    elif _overtakes(standing, contrary) and not conflict.is_partial:
        outcome = Outcome.STANDING
    if outcome != conflict.outcome:
        conflict.outcome, conflict.settled_at = outcome, timezone.now() if outcome else None
        conflict.save()


def _overtakes(new: Side, old: Side) -> bool:
    if old.belief.is_pinned or new.authority < old.authority or not (new.last and old.last):
        return False
    if new.last != old.last:
        return new.last > old.last
    tells = [bool(TELLS_CHANGE.search(beliefs.wording_of(each.belief))) for each in (new, old)]
    return tells == [True, False]  # said in one breath


def _end(loser: Side, winner: Side, conflict: Conflict) -> datetime:
    if not (last := loser.last):
        return conflict.settled_at or conflict.created_at
    later = [max(each.start, last) for each in winner.times if each.last >= last]
    return min(later or [each.start for each in loser.times])  # with nothing later, it never held


def _supersede(belief: Memory, end: tuple[datetime, int] | None, change: int) -> bool:
    """Returns whether it holds again."""
    until, winner = end or (None, None)
    if (belief.valid_until, belief.superseded_by_id) == (until, winner):
        return False
    was_superseded = belief.valid_until is not None
    belief.valid_until, belief.superseded_by_id = until, winner
    beliefs.save(belief, change)
    date_facts(list(belief.evidence.filter(supports=True).values_list("fact", flat=True)), change)
    if was_superseded != bool(until):
        beliefs.record(Change(belief, "superseded" if until else "restored", belief.text))
    return not until


def date_facts(keys: list[int], change: int) -> None:
    """A fact is superseded once every observation that it backs is."""
    ends: dict[int, list[datetime | None]] = {key: [] for key in keys}
    for fact, until in placements().filter(fact__in=keys).values_list("fact", "belief__valid_until"):
        ends[fact].append(until)
    for key, was in Memory.objects.filter(pk__in=keys).values_list("pk", "valid_until"):
        until = max(filter(None, ends[key]), default=None) if all(ends[key]) else None
        if until != was:
            Memory.objects.filter(pk=key).update(valid_until=until, changed=change, updated_at=timezone.now())


def _tell_earlier(belief: Memory, change: int) -> None:
    """Have a belief also say what held before it, and rest on the facts that said so."""
    layout, previous = Layout.of(belief), belief.text
    text, facts = layout.text, []
    if not belief.is_pinned and (earlier := _predecessor(belief)):
        text = f"{text.rstrip('.')}{EARLIER}{Layout.of(earlier).statement.rstrip('.')})."
        facts = list(beliefs.live_facts(earlier).values_list("pk", flat=True))
    belief.evidence.filter(supports=False).exclude(fact__in=facts).delete()
    known = set(belief.evidence.filter(fact__in=facts).values_list("fact", flat=True))
    added = [fact for fact in facts if fact not in known]
    Evidence.objects.bulk_create(
        Evidence(bank_id=belief.bank_id, belief=belief, fact_id=fact, supports=False) for fact in added
    )
    if text != previous:
        belief.layout = {key: it for key, it in asdict(layout).items() if it} if facts else layout.stored()
        beliefs.set_text(belief, text, change)
    if text != previous or added:
        beliefs.record(Change(belief, "changed" if facts else "evidence withdrawn", previous, added))


def _predecessor(belief: Memory) -> Memory | None:
    """The last belief that it superseded, unless a person found that one never to have held."""
    earlier = Memory.objects.valid().filter(superseded_by=belief).order_by("-valid_until", "-pk").first()
    if earlier and between(belief, earlier).exclude(settled_by="").exists():
        ours, theirs = _side(belief.pk).last, _side(earlier.pk).last
        return earlier if ours and theirs and theirs < ours else None
    return earlier
