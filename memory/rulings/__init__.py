"""People's rulings on memories. Each records who and why, updates what rests on it, and can be undone."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from banks.access.actors import current_actor
from banks.errors import Conflict, Refusal
from banks.input.finding import find_by_uuid
from banks.lock import writing
from banks.models import Bank
from memory import lifecycle
from memory.consolidation import beliefs, overruling, propagation
from memory.consolidation.beliefs import BeliefChange
from memory.models import Memory, Ruling
from memory.queries.finding import find_memory
from memory.rulings import edits
from memory.rulings.request import MemoryChanges
from memory.secrets.masking import mask

__all__ = ["MemoryChanges", "rule", "undo"]

Kind, State = Ruling.Kind, Memory.State
HISTORY_CAUSES: dict[str, str] = {Kind.EDIT: "corrected", Kind.INVALIDATE: "rejected", Kind.PIN: "pinned"}


def rule(bank: Bank, memory_id: str | UUID, changes: MemoryChanges) -> None:
    """Edit, invalidate or pin a memory, or take that back. Asking for what already holds changes nothing."""
    memory = find_memory(bank, memory_id)
    changes.check(memory)
    changes = changes.model_copy(
        update=mask(bank, changes.model_dump(include={"text", "reason", "entities"}, exclude_unset=True))
    )
    edit = edits.edit_requested(memory, changes)
    with writing(bank) as change:
        memory = _reload_unchanged(memory)
        if edit:
            _add_ruling(memory, Kind.EDIT, changes.reason, change, edit)
        invalid = None if changes.state is None else changes.state == State.INVALIDATED
        for kind, is_wanted in ((Kind.INVALIDATE, invalid), (Kind.PIN, changes.pinned)):
            ruling = _rulings_in_force(memory).filter(kind=kind).first()
            if is_wanted and not ruling:
                _add_ruling(memory, kind, changes.reason, change)
            elif ruling and is_wanted is False:
                _undo_ruling(ruling, change)
        lifecycle.queue_next_work(bank)


def undo(bank: Bank, ruling_id: str | UUID) -> Ruling:
    ruling = find_ruling(bank, ruling_id)
    edit = edits.edit_to_restore(ruling.memory, ruling.before) if ruling.before else None
    with writing(bank) as change:
        memory, ruling = _reload_unchanged(ruling.memory), find_ruling(bank, ruling_id)
        if ruling.undone_at:
            raise Conflict(f"{ruling.undone_by or 'An erasure'} has already undone this ruling.")
        later_edits = _rulings_in_force(memory).filter(kind=Kind.EDIT, pk__gt=ruling.pk)
        if ruling.kind == Kind.EDIT and later_edits.exists():
            raise Conflict("This memory was edited again later. Undo that edit first.")
        _undo_ruling(ruling, change, edit)
        lifecycle.queue_next_work(bank)
    return ruling


def find_ruling(bank: Bank, public_id: str | UUID) -> Ruling:
    return find_by_uuid(Ruling.objects.filter(bank=bank).select_related("memory"), public_id, "ruling")


def _reload_unchanged(memory: Memory) -> Memory:
    now = find_memory(memory.bank, memory.public_id)
    if (now.text, now.cue) != (memory.text, memory.cue):
        raise Conflict("The memory has just changed. Read it again.")
    return now


def _rulings_in_force(memory: Memory) -> QuerySet[Ruling]:
    return Ruling.objects.filter(memory=memory, undone_at=None)


def _add_ruling(memory: Memory, kind: str, reason: str, change: int, edit: edits.Edit | None = None) -> None:
    memory = Memory.objects.get(pk=memory.pk)
    before: dict[str, Any] = edits.values_of(memory) if edit else {}
    author = current_actor().name
    memory.rulings.create(bank=memory.bank, kind=kind, author=author, reason=reason, before=before)
    _apply_rulings(memory, HISTORY_CAUSES[kind], change, edit)


def _undo_ruling(ruling: Ruling, change: int, edit: edits.Edit | None = None) -> None:
    memory = Memory.objects.get(pk=ruling.memory_id)
    ruling.undone_at, ruling.undone_by = timezone.now(), current_actor().name
    ruling.save()
    # The machine's words are taken from today's evidence, not from the day of the correction.
    is_last = ruling.kind == Kind.EDIT and not _rulings_in_force(memory).filter(kind=Kind.EDIT).exists()
    can_fall_back = memory.type == Memory.Type.OBSERVATION and not memory.is_pattern  # no one fact words that
    falls_back = can_fall_back and ruling.kind == Kind.EDIT and (is_last or not edit)
    if ruling.kind == Kind.EDIT and not (edit or falls_back):
        raise Refusal("What this edit replaced has been erased, so it cannot be put back.")
    _apply_rulings(memory, "ruling undone", change, None if falls_back else edit, falls_back=falls_back)


def _apply_rulings(
    memory: Memory, cause: str, change: int, edit: edits.Edit | None, *, falls_back: bool = False
) -> None:
    """Make a memory what its rulings in force say, and update what rests on it."""
    bank, previous = memory.bank, memory.text
    kinds = set(_rulings_in_force(memory).values_list("kind", flat=True))
    memory.is_pinned = not memory.is_fact and bool(kinds & {Kind.EDIT, Kind.PIN})
    if Kind.INVALIDATE in kinds:
        memory.state = State.INVALIDATED
    elif memory.state == State.INVALIDATED:
        has_source = (
            not memory.source.part.is_retired if memory.is_fact else beliefs.supporting_facts(memory).exists()
        )
        memory.state = State.VALID if has_source else State.RETIRED
    if edit:
        edit.apply(memory)
    beliefs.save(memory, change)
    beliefs.reindex(memory)
    to_check = overruling.facts_to_check([memory.pk])
    weakened = propagation.update_overruled_facts(to_check, change) - {memory.pk}
    if falls_back:
        propagation.reword_from_best_fact(memory, change)
    if not memory.is_fact or edit:
        beliefs.record_history(BeliefChange(memory, cause, previous, author=current_actor().name))
    if memory.is_fact:
        lifecycle.mark_unconsolidated(Memory.objects.filter(pk=memory.pk))
        if edit:
            propagation.after_fact_edited(memory, change, is_reworded=memory.text != previous)
        else:
            propagation.after_facts_changed(bank, [memory], change)
    elif memory.type == Memory.Type.OBSERVATION:
        if edit:
            propagation.drop_conflicts(memory)
        propagation.update_observations(bank, {memory.pk}, change, weakened=weakened)
        propagation.queue_recheck(memory.pk)
