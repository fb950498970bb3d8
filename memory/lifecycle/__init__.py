"""Retire, revive and relabel facts as their documents change.

Each marks the fact as waiting for consolidation, which then brings its beliefs up to date.
"""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from banks import operations
from banks.lock import needs_lock
from banks.models import Bank, Operation
from memory import index
from memory.lifecycle.signals import memories_changed
from memory.models import Chunk, Memory, Part, Ruling

CONSOLIDATION = "consolidation"
# What another reading of the same words may change.
READ_FIELDS = [
    *("mentioned_at", "occurred_start", "occurred_end", "type", "speaker", "is_lasting", "layout"),
    *("given_name", "borrowed_name"),
    *index.SEARCHED_FIELDS,
]


def labels_of(part: Part) -> tuple[Any, ...]:
    """What decides where a part's facts are seen, and how much they weigh."""
    return part.tags, part.authority, part.observation_scopes


def changed_fields(change: int) -> dict[str, Any]:
    """The values for `update()` that mark a fact as changed, and as waiting for consolidation."""
    return {"changed": change, "updated_at": timezone.now(), "consolidated_at": None}


@needs_lock
def retire(facts: QuerySet[Memory], change: int) -> None:
    """Take facts out of recall. They stay as history."""
    # By their keys: as a subquery it may be run again for each posting, when statistics are out of date.
    if keys := list(facts.filter(state=Memory.State.VALID).values_list("pk", flat=True)):
        index.remove([Memory(pk=key) for key in keys])
        Memory.objects.filter(index.among(keys)).update(state=Memory.State.RETIRED, **changed_fields(change))


@needs_lock
def revive(retired: Memory, restated: Memory, change: int) -> None:
    """Move a retired fact to the place where its document says it again. A ruling on it stands."""
    moved = ["chunk", "start", "end", "tags", "authority"]
    if not Ruling.objects.filter(memory=retired, kind=Ruling.Kind.EDIT, undone_at=None).exists():
        moved += READ_FIELDS
    values = {name: getattr(restated, name) for name in moved}
    if retired.state == Memory.State.RETIRED:
        searched = {name: values.get(name, getattr(retired, name)) for name in ("cue", "term_count")}
        values["state"] = Memory.State.VALID
        index.add([Memory(pk=retired.pk, bank_id=retired.bank_id, text=retired.text, **searched)])
    Memory.objects.filter(pk=retired.pk).update(**values, **changed_fields(change))


@needs_lock
def relabel(facts: QuerySet[Memory], part: Part, change: int) -> None:
    facts.update(tags=part.tags, authority=part.authority, **changed_fields(change))


@needs_lock
def drop_empty_history(documents: Sequence[int]) -> None:
    """Delete these documents' replaced chunks and parts, except where a retired fact quotes them."""
    Chunk.objects.filter(part__document__in=documents, part__is_retired=True, facts=None).delete()
    emptied = Part.objects.filter(document__in=documents, is_retired=True, chunks=None)
    emptied.exclude(document__is_retired=True).delete()  # a retired document keeps its labels


def unconsolidated(bank: Bank) -> QuerySet[Memory]:
    return Memory.objects.filter(bank=bank, consolidated_at=None, chunk__isnull=False)


@needs_lock
def mark_unconsolidated(facts: QuerySet[Memory]) -> int:
    """Have facts that have not changed consolidated again."""
    return facts.update(consolidated_at=None, consolidation_failed_at=None)


def queue_consolidation(bank: Bank) -> Operation:
    return operations.enqueue(bank, CONSOLIDATION, lane=CONSOLIDATION)


@needs_lock
def queue_next_work(bank: Bank) -> None:
    """Queue what follows from a change of facts: consolidation, or else the upkeep of pages."""
    if unconsolidated(bank).exists():
        queue_consolidation(bank)
    else:
        memories_changed.send(Memory, bank=bank)
