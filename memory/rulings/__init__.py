"""People's rulings on memories. Each records who and why, flows into what rests on it, and can be undone."""

from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from banks.access.actors import current_actor
from banks.banks import writing
from banks.errors import Conflict, Refusal
from banks.input.finding import find_by_uuid
from banks.models import Bank
from memory import lifecycle
from memory.consolidation import beliefs, overruling, propagation
from memory.consolidation.beliefs import Change
from memory.models import Memory, Ruling
from memory.queries.finding import find_memory
from memory.rulings import edits
from memory.rulings.request import MemoryChanges

__all__ = ["MemoryChanges", "rule", "undo"]

Kind, State = Ruling.Kind, Memory.State
CAUSES: dict[str, str] = {Kind.EDIT: "corrected", Kind.INVALIDATE: "rejected", Kind.PIN: "pinned"}


def rule(bank: Bank, memory_id: str | UUID, changes: MemoryChanges) -> None:
    """Asking for what already holds changes nothing."""
    memory = find_memory(bank, memory_id)
    changes.check(memory)
    edit = edits.asked_for(memory, changes)
    with writing(bank) as change:
        memory = _as_read(memory)
        if edit:
            _make(memory, Kind.EDIT, changes.reason, change, edit)
        invalid = None if changes.state is None else changes.state == State.INVALIDATED
        for kind, is_wanted in ((Kind.INVALIDATE, invalid), (Kind.PIN, changes.pinned)):
            ruling = _standing(memory).filter(kind=kind).first()
            if is_wanted and not ruling:
                _make(memory, kind, changes.reason, change)
            elif ruling and is_wanted is False:
                _lift(ruling, change)
        lifecycle.announce(bank)


def undo(bank: Bank, ruling_id: str | UUID) -> Ruling:
    ruling = find_ruling(bank, ruling_id)
    edit = edits.restoring(ruling.memory, ruling.before) if ruling.before else None
    with writing(bank) as change:
        memory, ruling = _as_read(ruling.memory), find_ruling(bank, ruling_id)
        if ruling.undone_at:
            raise Conflict(f"{ruling.undone_by or 'An erasure'} has already undone this ruling.")
        if ruling.kind == Kind.EDIT and _standing(memory).filter(kind=Kind.EDIT, pk__gt=ruling.pk).exists():
            raise Conflict("This memory was edited again later. Undo that edit first.")
        _lift(ruling, change, edit)
        lifecycle.announce(bank)
    return ruling


def find_ruling(bank: Bank, public_id: str | UUID) -> Ruling:
    return find_by_uuid(Ruling.objects.filter(bank=bank).select_related("memory"), public_id, "ruling")


def _as_read(memory: Memory) -> Memory:
    now = find_memory(memory.bank, memory.public_id)
    if (now.text, now.cue) != (memory.text, memory.cue):
        raise Conflict("The memory has just changed. Read it again.")
    return now


def _standing(memory: Memory) -> QuerySet[Ruling]:
    return Ruling.objects.filter(memory=memory, undone_at=None)


def _make(memory: Memory, kind: str, reason: str, change: int, edit: edits.Edit | None = None) -> None:
    memory = Memory.objects.get(pk=memory.pk)
    before: dict[str, Any] = edits.values_of(memory) if edit else {}
    author = current_actor().name
    Ruling.objects.create(
        bank=memory.bank, memory=memory, kind=kind, author=author, reason=reason, before=before
    )
    _enforce(memory, CAUSES[kind], change, edit)


def _lift(ruling: Ruling, change: int, edit: edits.Edit | None = None) -> None:
    memory = Memory.objects.get(pk=ruling.memory_id)
    ruling.undone_at, ruling.undone_by = timezone.now(), current_actor().name
    ruling.save()
    # The machine's words are taken from today's evidence, not from the day of the correction.
    is_last = ruling.kind == Kind.EDIT and not _standing(memory).filter(kind=Kind.EDIT).exists()
    falls_back = memory.type == Memory.Type.OBSERVATION and ruling.kind == Kind.EDIT and (is_last or not edit)
    if ruling.kind == Kind.EDIT and not (edit or falls_back):
        raise Refusal("What this edit replaced has been erased, so it cannot be put back.")
    _enforce(memory, "ruling undone", change, None if falls_back else edit, falls_back=falls_back)


def _enforce(
    memory: Memory, cause: str, change: int, edit: edits.Edit | None, *, falls_back: bool = False
) -> None:
    """Make a memory what its standing rulings say, and let that flow on."""
    bank, previous = memory.bank, memory.text
    kinds = set(_standing(memory).values_list("kind", flat=True))
    memory.is_pinned = not memory.is_fact and bool(kinds & {Kind.EDIT, Kind.PIN})
    if Kind.INVALIDATE in kinds:
        memory.state = State.INVALIDATED
    elif memory.state == State.INVALIDATED:
        is_said = not memory.source.part.is_retired if memory.is_fact else beliefs.live_facts(memory).exists()
        memory.state = State.VALID if is_said else State.RETIRED
    if edit:
        edit.apply(memory)
    beliefs.save(memory, change)
    beliefs.reindex(memory)
    shaken = propagation.overrule(overruling.beneath([memory.pk]), change) - {memory.pk}
    if falls_back:
        propagation.fall_back(memory, change)
    if not memory.is_fact or edit:
        beliefs.record(Change(memory, cause, previous, author=current_actor().name))
    if memory.is_fact:
        lifecycle.reconsider(Memory.objects.filter(pk=memory.pk))
        if edit:
            propagation.follow_edit(memory, change, is_reworded=memory.text != previous)
        else:
            propagation.follow_facts(bank, [memory], change)
    elif memory.type == Memory.Type.OBSERVATION:
        if edit:
            propagation.drop_conflicts(memory)
        propagation.settle(bank, {memory.pk}, change, shaken=shaken)
        propagation.look_again(memory.pk)
