"""What happened to a document, and how many facts it gained and lost each time."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from django.db.models import F
from django.db.models.functions import Greatest

from banks.models import Operation
from memory.models import Chunk, Document, Fact, Ruling
from memory.models.documents import DocumentEvent

RULING_ENTRIES = {Ruling.Kind.EDIT.value: "fact_edited", Ruling.Kind.INVALIDATE.value: "fact_invalidated"}


@dataclass(frozen=True)
class DocumentHistoryEntry:
    kind: str
    created_at: datetime
    operation_id: UUID | None = None
    fact_id: UUID | None = None
    facts_added: int = 0
    facts_removed: int = 0


def history_of(document: Document) -> list[DocumentHistoryEntry]:
    """A document's events, and the rulings on its facts, newest first."""
    entries = [
        DocumentHistoryEntry(
            event.kind,
            event.created_at,
            operation_id=event.operation.public_id if event.operation else None,
            facts_added=event.facts_added,
            facts_removed=event.facts_removed,
        )
        for event in document.events.select_related("operation").defer("operation__payload")
    ]
    rulings = Ruling.objects.filter(memory__chunk__part__document=document, kind__in=RULING_ENTRIES)
    rows = rulings.values_list("kind", "memory__public_id", "created_at", "undone_at")
    for kind, fact, made, undone in rows:
        entries.append(DocumentHistoryEntry(RULING_ENTRIES[kind], made, fact_id=fact))
        if undone:
            undoing = "fact_restored" if kind == Ruling.Kind.INVALIDATE else RULING_ENTRIES[kind]
            entries.append(DocumentHistoryEntry(undoing, undone, fact_id=fact))
    return sorted(entries, key=lambda entry: entry.created_at, reverse=True)


@contextmanager
def counting_facts(operation: Operation, chunks: list[Chunk]) -> Iterator[None]:
    """Count what the block does to these chunks' facts. One that is said again is neither gained nor lost."""
    valid = Fact.objects.valid().filter(chunk__in=chunks)
    gone = Counter(valid.values_list("chunk__part__document", flat=True))
    yield
    new: Counter[int] = Counter()
    for document, created_at in valid.values_list("chunk__part__document", "created_at"):
        if created_at >= operation.created_at:
            new[document] += 1
        else:
            gone[document] -= 1
    by_counts = defaultdict(list)
    for document in new.keys() | gone.keys():
        by_counts[new[document], gone[document]].append(document)
    for (added, removed), documents in by_counts.items():
        DocumentEvent.objects.filter(operation=operation, document__in=documents).update(
            facts_added=F("facts_added") + added, facts_removed=Greatest(F("facts_removed") + removed, 0)
        )
