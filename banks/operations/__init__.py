"""Queue background work. `banks.operations.runner` does it."""

import logging
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from celery import current_app
from django.db import transaction
from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone
from kombu.exceptions import OperationalError
from redis import RedisError

from banks.errors import Conflict
from banks.input.finding import find_by_uuid
from banks.models import Bank, Operation

logger = logging.getLogger(__name__)
Status = Operation.Status

HELD_UP = Q(status=Status.PENDING) & ~Q(error="")
TURN = timedelta(seconds=20)
BROKER_PAUSE_SECONDS = 5
_broker_paused_until = 0.0

# A handler returns True when it stopped early to let other work run, and wants to go on.
Handler = Callable[[Operation], bool | None]
handlers: dict[str, Handler] = {}
sweepers: list[Callable[[], None]] = []
current_operation: ContextVar[Operation | None] = ContextVar("operation", default=None)
is_in_worker = ContextVar("is_in_worker", default=False)  # else a caller waits for what runs
# Sent with `operation`, inside the transaction in which it fails for good or is cancelled. Part of its work
# may be done. The bank's lock is not held, and a receiver must not take it.
operation_stopped = Signal()
# Sent with `operation` and `status`, inside the transaction in which it completes or fails for good.
operation_ended = Signal()


class Abandoned(Exception):
    """The operation was cancelled or deleted, or another worker has taken it over."""


def register(kind: str, handler: Handler) -> None:
    """Name the function that does this kind of operation. It must be safe to run twice."""
    handlers[kind] = handler


def on_sweep(sweeper: Callable[[], None]) -> None:
    """Have a function called at every sweep. It must be quick, and safe on two hosts at once."""
    sweepers.append(sweeper)


def turn_is_over(operation: Operation) -> bool:
    """Whether the handler should return True now, so that the worker can serve other banks."""
    return timezone.now() > (operation.started_at or operation.created_at) + TURN


def enqueue(bank: Bank, kind: str, payload: Mapping[str, Any] | None = None, **fields: Any) -> Operation:
    """Queue work inside the caller's transaction. Work with a `lane` folds into what waits there."""
    with transaction.atomic():
        operation = None
        if lane := fields.get("lane"):
            # The row lock keeps workers off it until our changes are visible to them.
            waiting = Operation.objects.filter(bank=bank, lane=lane, status=Status.PENDING)
            operation = waiting.select_for_update().first()
        if operation is None:
            operation = Operation.objects.create(bank=bank, kind=kind, payload=dict(payload or {}), **fields)
        elif payload:
            operation.payload |= payload
            operation.save(update_fields=["payload"])
        if operation.status == Status.PENDING:
            transaction.on_commit(wake_worker)
    return operation


def wake_worker() -> None:
    """Tell a worker that work is due. A message that is lost does no harm: the sweeper sends another."""
    global _broker_paused_until
    if time.monotonic() < _broker_paused_until:  # or every write would wait for a silent Redis
        return
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
            current_app.send_task("banks.work", connection=broker, retry=False, ignore_result=True)
    except (OperationalError, RedisError):
        _broker_paused_until = time.monotonic() + BROKER_PAUSE_SECONDS
        logger.warning("Redis does not answer. Queued work will start when it is back.")


def report(operation: Operation, **fields: Any) -> None:
    """Record progress (`done`, `total`, `result`), and stop the handler if it has lost the operation."""
    ours = Operation.objects.filter(pk=operation.pk, lease=operation.lease, status=Status.PROCESSING)
    if fields.get("done", 0) > operation.done:
        fields["attempts"] = 0  # long work may outlive many crashes, as long as it gets further each time
    if not ours.update(updated_at=timezone.now(), **fields):
        raise Abandoned
    for name, value in fields.items():
        setattr(operation, name, value)


def find_operation(bank: Bank, public_id: str) -> Operation:
    return find_by_uuid(Operation.objects.filter(bank=bank), public_id, "operation")


def retry(operation: Operation) -> None:
    """Run an operation again at once, even if the LLM is paused."""
    now = timezone.now()
    stopped = Operation.objects.filter(HELD_UP | Q(status__in=[Status.FAILED, Status.CANCELLED]))
    times = {"due_at": now, "updated_at": now, "retried_at": now}
    if not stopped.filter(pk=operation.pk).update(status=Status.PENDING, attempts=0, error="", **times):
        raise Conflict(
            f"Only a failed, cancelled or held-up operation can be retried. This one is {operation.status}."
        )
    transaction.on_commit(wake_worker)


def resume_held_up(bank: Bank) -> None:
    """Make the work that waits to be tried again due now."""
    if Operation.objects.filter(HELD_UP, bank=bank).update(due_at=timezone.now()):
        transaction.on_commit(wake_worker)


@transaction.atomic
def cancel(operation: Operation) -> None:
    """Cancel an operation. A running handler stops at its next report, and what it has stored stays."""
    unfinished = Operation.objects.filter(pk=operation.pk, status__in=Operation.UNFINISHED)
    if not unfinished.update(status=Status.CANCELLED, lease=None, error="", updated_at=timezone.now()):
        raise Conflict("This operation has already ended.")
    operation_stopped.send(Operation, operation=operation)


def delete(operation: Operation) -> None:
    with transaction.atomic():
        ended = Operation.objects.filter(pk=operation.pk).exclude(status__in=Operation.UNFINISHED)
        if not ended.select_for_update().first():
            raise Conflict("This operation has not ended. Cancel it first.")
        ended.delete()
