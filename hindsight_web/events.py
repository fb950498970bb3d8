"""Tell webhooks of a retain or a consolidation that has ended, inside the transaction that ends it."""

from typing import Any

from banks.models import Operation
from banks.webhooks import emit, listeners
from memory.consolidation.conflicts import open_conflicts
from memory.lifecycle import CONSOLIDATION
from memory.models import Document
from memory.retain import job, uploads


def tell_of_operation(operation: Operation, status: str, **_: Any) -> None:
    outcome = {"operation_id": operation.public_id, "status": status}
    if operation.kind in (job.KIND, uploads.KIND) and listeners(operation.bank_id, "retain.completed"):
        emit(operation.bank_id, "retain.completed", _retained(operation), **outcome)
    elif operation.kind == CONSOLIDATION:
        emit(operation.bank_id, "consolidation.completed", {"facts": operation.done}, **outcome)
        _tell_of_conflicts(operation)


def _retained(operation: Operation) -> dict[str, Any]:
    documents = Document.objects.filter(pk__in=operation.payload.get("documents", [])).order_by("pk")
    ids = list(documents.values_list("public_id", flat=True))
    only = ids[0] if len(ids) == 1 else None
    return {"document_id": only, "document_ids": ids, "facts": operation.result.get("facts", 0)}


def _tell_of_conflicts(consolidation: Operation) -> None:
    """Not as they are made: time or authority settles most of them before their consolidation ends."""
    if listeners(consolidation.bank_id, "review.opened"):
        new = open_conflicts(consolidation.bank).filter(created_at__gte=consolidation.created_at)
        for conflict in new.values_list("public_id", flat=True):
            data = {"review_id": conflict, "kind": "conflict", "mental_model_id": None, "page_id": None}
            emit(consolidation.bank_id, "review.opened", data, id=conflict)
