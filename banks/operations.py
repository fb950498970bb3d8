"""Queue background work. `banks.runner` does it."""

import logging
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from typing import Any
from uuid import UUID

from celery import current_app
from django.db import transaction
from django.utils import timezone
from kombu.exceptions import OperationalError

from banks.errors import NotFound
from banks.models import Bank, Operation

logger = logging.getLogger(__name__)

# A handler returns True when it stopped early to let other work run, and wants to go on.
Handler = Callable[[Operation], bool | None]
handlers: dict[str, Handler] = {}
sweepers: list[Callable[[], None]] = []
current_operation: ContextVar[Operation | None] = ContextVar("operation", default=None)


class Abandoned(Exception):
    """The operation was cancelled or deleted, or another worker has taken it over."""


def handles(kind: str) -> Callable[[Handler], Handler]:
    """Register the function that does this kind of operation. It must be safe to run twice."""

    def register(handler: Handler) -> Handler:
        handlers[kind] = handler
        return handler

    return register


def on_sweep(sweeper: Callable[[], None]) -> Callable[[], None]:
    """Register a function to call at every sweep. It must be quick, and safe in two workers at once."""
    sweepers.append(sweeper)
    return sweeper


def enqueue(bank: Bank, kind: str, payload: dict[str, Any] | None = None, **fields: Any) -> Operation:
    """Queue work inside the caller's transaction. Work with a `lane` folds into what waits there."""
    with transaction.atomic():
        operation = None
        if lane := fields.get("lane"):
            # The row lock keeps workers off it until our changes are visible to them.
            waiting = Operation.objects.filter(bank=bank, lane=lane, status=Operation.Status.PENDING)
            operation = waiting.select_for_update().first()
        if operation is None:
            operation = Operation.objects.create(bank=bank, kind=kind, payload=payload or {}, **fields)
        elif payload:
            operation.payload |= payload
            operation.save(update_fields=["payload"])
        if operation.status == Operation.Status.PENDING:
            transaction.on_commit(wake_worker)
    return operation


def wake_worker() -> None:
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            current_app.send_task("banks.work", connection=broker, retry=False, ignore_result=True)
    except OperationalError:
        logger.warning("Redis does not answer. Queued work will start when it is back.")


def report(operation: Operation, **fields: Any) -> None:
    """Record progress (`done`, `total`, `result`), and stop the handler if it has lost the operation."""
    ours = Operation.objects.filter(
        pk=operation.pk, lease=operation.lease, status=Operation.Status.PROCESSING
    )
    if not ours.update(updated_at=timezone.now(), **fields):
        raise Abandoned
    for name, value in fields.items():
        setattr(operation, name, value)


def find_operation(bank: Bank, public_id: str) -> Operation:
    with suppress(ValueError, Operation.DoesNotExist):
        return Operation.objects.get(bank=bank, public_id=UUID(public_id))
    raise NotFound(f"There is no operation {public_id!r} in this bank.")
