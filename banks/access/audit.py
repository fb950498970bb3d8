"""The audit log. An entry is written before its change, so that no crash can hide a change."""

from typing import Any

from django.db.models import F, Func, JSONField, Subquery, Value
from django.utils import timezone

from banks.models import AuditEntry, Bank

ERASED = "(erased)"


def begin(actor: str, action: str, transport: str, bank_id: str | None, ids: dict[str, Any]) -> AuditEntry:
    return AuditEntry.objects.create(
        bank=Bank.objects.filter(public_id=bank_id).first(),
        bank_public_id=bank_id or "",
        actor=actor,
        action=action,
        transport=transport,
        target={name: str(value) for name, value in ids.items()},
    )


def finish(entry: AuditEntry, status: int) -> None:
    AuditEntry.objects.filter(pk=entry.pk).update(
        bank=Subquery(Bank.objects.filter(public_id=entry.bank_public_id).values("pk")),  # it may be new
        actor=entry.actor,
        target=_merged(Value(entry.target, JSONField()), F("target")),  # the change may have erased an id
        status=status,
        ended_at=timezone.now(),
    )


def record_command(action: str, bank_id: str | None = None, **ids: Any) -> None:
    finish(begin("operator", action, "command line", bank_id, ids), 200)


def note(request: Any, **ids: Any) -> None:
    """Add to the request's entry what its address does not say. Give ids, never a memory's text."""
    request.audit_entry.target |= {name: str(value) for name, value in ids.items()}


def forget_document(bank_id: str, document_id: str | None) -> None:
    """Take a document's id out of the bank's entries. With none, every document's."""
    entries = AuditEntry.objects.filter(bank_public_id=bank_id, target__has_key="document_id")
    if document_id is not None:
        entries = entries.filter(target__contains={"document_id": document_id})
    entries.update(target=_merged(F("target"), Value({"document_id": ERASED}, JSONField())))


def _merged(first: F | Value, winner: F | Value) -> Func:
    return Func(first, winner, template="%(expressions)s", arg_joiner=" || ", output_field=JSONField())
