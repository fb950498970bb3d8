"""Claim an operation under a lease, run its handler, and record how it ended."""

import logging
import math
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.utils import timezone

from banks.actors import OWNER, acting_as
from banks.errors import Conflict, Postponed, Refusal, Unavailable
from banks.models import Bank, Operation
from banks.operations import (
    Abandoned,
    current_operation,
    handlers,
    operation_ended,
    operation_stopped,
    sweepers,
    wake_worker,
)

logger = logging.getLogger(__name__)
Status = Operation.Status

LEASE = timedelta(seconds=30)
MOST_ATTEMPTS = 4
FIRST_RETRY = timedelta(seconds=5)
BANKS_TRIED = 8


def claimed() -> dict[str, Any]:
    """The fields of an operation that its creator is about to run."""
    now = timezone.now()
    return {"status": Status.PROCESSING, "lease": uuid.uuid4(), "due_at": now + LEASE, "started_at": now}


def work(seconds: float = math.inf) -> None:
    """Run operations until none is due. When the time is up, leave the rest to the next message."""
    deadline = time.monotonic() + seconds
    while operation := _claim_next():
        with suppress(Refusal):  # recorded on the operation
            run(operation)
        if time.monotonic() > deadline:
            wake_worker()
            return


def run(operation: Operation) -> None:
    """Run a claimed operation. A failure is recorded, then raised as a refusal."""
    try:
        with _renewing(operation), acting_as(OWNER):  # its caller's tags do not limit the bank's upkeep
            has_more = handlers[operation.kind](operation)
    except Abandoned:
        raise _why_lost(operation) from None
    except Postponed as postponed:
        _release(operation, status=Status.PENDING, error=str(postponed), due_at=postponed.until)
        raise
    except Refusal as refusal:
        _fail(operation, str(refusal), may_retry=isinstance(refusal, Unavailable))
        raise
    except Exception as error:
        message = f"The {operation.kind} operation met an unexpected {type(error).__name__}; see the log."
        if _fail(operation, message, may_retry=True):
            logger.exception("A %s failed", operation.kind, extra={"operation_id": operation.public_id})
        raise Unavailable(message) from error
    if has_more:
        _release(operation, status=Status.PENDING, attempts=0)
        wake_worker()
    elif not _release(operation, status=Status.COMPLETED, error=""):
        raise _why_lost(operation)


def _why_lost(operation: Operation) -> Refusal:
    """What to tell a caller who waited for an operation that was taken out of our hands."""
    status = Operation.objects.filter(pk=operation.pk).values_list("status", flat=True).first()
    if status in (None, Status.CANCELLED):
        return Conflict(f"The operation {operation.public_id} was {status or 'deleted'} while it ran.")
    return Unavailable(
        f"The operation {operation.public_id} was interrupted, and a worker has taken it over."
    )


def sweep() -> None:
    """Take back operations whose worker has gone, and wake a worker for whatever is due."""
    for operation in Operation.objects.filter(status=Status.PROCESSING, due_at__lt=timezone.now()):
        _fail(operation, "Its worker stopped while it ran.", may_retry=True)
    if _due().exists():
        wake_worker()
    for sweeper in sweepers:
        sweeper()


def _due() -> QuerySet[Operation]:
    lane_is_busy = Operation.objects.filter(
        bank=OuterRef("bank"), lane=OuterRef("lane"), status=Status.PROCESSING
    ).exclude(lane="")
    return Operation.objects.filter(~Exists(lane_is_busy), status=Status.PENDING, due_at__lte=timezone.now())


def _claim_next() -> Operation | None:
    """The oldest due operation of the bank that was served longest ago: no backlog starves another."""
    started = Operation.objects.filter(bank=OuterRef("pk"), started_at__isnull=False).order_by("-started_at")
    banks = Bank.objects.filter(pk__in=_due().values("bank")).annotate(
        served_at=Subquery(started.values("started_at")[:1])
    )
    for bank in banks.order_by(F("served_at").asc(nulls_first=True))[:BANKS_TRIED]:
        with suppress(IntegrityError), transaction.atomic():  # another worker entered the lane
            operation = (
                _due().filter(bank=bank).order_by("due_at").select_for_update(skip_locked=True).first()
            )
            if operation:
                Operation.objects.filter(pk=operation.pk).update(updated_at=timezone.now(), **claimed())
                return Operation.objects.select_related("bank").get(pk=operation.pk)
    return None


def _fail(operation: Operation, error: str, *, may_retry: bool) -> bool:
    attempts = operation.attempts + 1
    if may_retry and attempts < MOST_ATTEMPTS:
        due_at = timezone.now() + FIRST_RETRY * 3**operation.attempts
        return _release(operation, status=Status.PENDING, error=error, attempts=attempts, due_at=due_at)
    if was_ours := _release(operation, status=Status.FAILED, error=error, attempts=attempts):
        operation_stopped.send(Operation, operation=operation)
    return was_ours


def _release(operation: Operation, **fields: Any) -> bool:
    now = timezone.now()
    with transaction.atomic():
        was_ours = _held(operation).update(**{"lease": None, "due_at": now, "updated_at": now, **fields})
        if was_ours and fields["status"] != Status.PENDING:
            operation_ended.send(Operation, operation=operation, status=fields["status"])
    return bool(was_ours)


def _held(operation: Operation) -> QuerySet[Operation]:
    return Operation.objects.filter(pk=operation.pk, lease=operation.lease, status=Status.PROCESSING)


@contextmanager
def _renewing(operation: Operation) -> Iterator[None]:
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(LEASE.total_seconds() / 4):
            with suppress(DatabaseError):  # the next turn may find the database back
                _held(operation).update(due_at=timezone.now() + LEASE)
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    token = current_operation.set(operation)
    try:
        yield
    finally:
        ended.set()
        current_operation.reset(token)
