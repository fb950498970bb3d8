"""Contradictions that wait for a curator."""

from typing import Literal
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from banks import errors
from banks.access.actors import current_actor
from banks.input.finding import find_by_uuid
from banks.lock import writing
from banks.models import Bank
from memory import lifecycle
from memory.consolidation import beliefs, propagation, supersession
from memory.consolidation.beliefs import BeliefChange
from memory.models import Conflict, Memory

Keep = Literal["standing", "contrary", "both"]


def open_conflicts(bank: Bank) -> QuerySet[Conflict]:
    """A bank's unsettled conflicts, oldest first. One with a side that no longer holds is left out."""
    rows = Conflict.objects.filter(bank=bank, outcome="")
    for side in ("standing", "contrary"):
        rows = rows.filter(**{f"{side}__state": Memory.State.VALID, f"{side}__valid_until": None})
    return rows.select_related("standing", "contrary").order_by("pk")


def find_conflict(bank: Bank, public_id: str | UUID) -> Conflict:
    return find_by_uuid(Conflict.objects.filter(bank=bank), public_id, "conflict")


def settle_conflict(bank: Bank, public_id: str | UUID, keep: Keep) -> Conflict:
    """Keep one side and supersede the other, or keep both. A person may overrule what time had settled."""
    if keep not in Conflict.Outcome.values:
        raise errors.Refusal("keep must be standing, contrary or both.")
    with writing(bank) as change:
        conflict = find_conflict(bank, public_id)
        if conflict.settled_by:
            raise errors.Conflict(f"{conflict.settled_by} has already settled this conflict.")
        conflict.outcome = keep
        conflict.settled_by, conflict.settled_at = current_actor().name, timezone.now()
        return _save_outcome(conflict, "conflict settled", change)


def reopen_conflict(bank: Bank, public_id: str | UUID) -> Conflict:
    with writing(bank) as change:
        conflict = find_conflict(bank, public_id)
        if not conflict.settled_by:
            raise errors.Conflict("Nobody has settled this conflict, so there is nothing to undo.")
        conflict.outcome, conflict.settled_by, conflict.settled_at = "", "", None
        return _save_outcome(conflict, "conflict reopened", change)


def conflicts_of(belief: Memory) -> QuerySet[Conflict]:
    return supersession.conflicts_involving({belief.pk}).select_related("standing", "contrary").order_by("pk")


def _save_outcome(conflict: Conflict, cause: str, change: int) -> Conflict:
    conflict.save()
    sides = (conflict.standing, conflict.contrary)
    author = current_actor().name
    beliefs.record_history(*(BeliefChange(side, cause, side.text, author=author) for side in sides))
    propagation.update_observations(conflict.bank, {side.pk for side in sides}, change)
    propagation.queue_recheck(*(side.pk for side in sides))
    lifecycle.queue_next_work(conflict.bank)
    return Conflict.objects.filter(pk=conflict.pk).first() or conflict  # one that decides nothing is dropped
