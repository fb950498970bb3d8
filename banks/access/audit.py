"""The audit log. An entry is written before its change, so that no crash can hide a change."""

from typing import Any

from django.db.models import Subquery
from django.utils import timezone

from banks.models import AuditEntry, Bank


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
        target=entry.target,
        status=status,
        ended_at=timezone.now(),
    )


def record_command(action: str, bank_id: str | None = None, **ids: Any) -> None:
    finish(begin("operator", action, "command line", bank_id, ids), 200)


def note(request: Any, **ids: Any) -> None:
    """Add to the request's entry what its address does not say. Give ids, never a memory's text."""
    request.audit_entry.target |= {name: str(value) for name, value in ids.items()}
