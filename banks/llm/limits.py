"""What holds calls back. All of it lives in PostgreSQL, so it holds across processes and hosts."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime, timedelta
from itertools import takewhile
from time import monotonic, sleep

from django.conf import settings
from django.db import connection
from django.db.models import F, Sum
from django.utils import timezone

from banks.errors import Postponed
from banks.llm.errors import OUTAGES, TooLong
from banks.models import Bank, ModelCall
from banks.operations import current_operation, is_in_worker

SLOT_LOCKS, BUDGET_LOCKS, SIGNAL_LOCKS = (
    0x4C4C4D,
    0x4C4C4E,
    0x4C4C4F,
)  # the first halves of advisory lock keys
IN_LINE, KEEPING_A_PLACE = 0, 1  # the signals that callers give to workers, by holding a shared lock
SLOT_POLL_SECONDS = 0.1
FAILURES_BEFORE_PAUSE = 3
PAUSES = [timedelta(minutes=minutes) for minutes in (0.5, 1, 2, 4, 8, 15)]


class Paused(Postponed):
    """A model has failed several times in a row, and is not called for a while."""


@contextmanager
def slot() -> Iterator[None]:
    """Wait for one of the places for a call. PostgreSQL frees the place of a process that dies."""
    deadline = monotonic() + settings.LLM_TIMEOUT
    with nullcontext() if is_in_worker.get() else _signalling(IN_LINE):
        while (place := _take_place()) is None:
            if monotonic() > deadline:
                message = "The LLM is busy with other calls (HINDSIGHT_LLM_CONCURRENCY)."
                raise Postponed(message, timezone.now() + timedelta(seconds=5))
            sleep(SLOT_POLL_SECONDS)
    try:
        yield
    finally:
        _lock("pg_advisory_unlock", SLOT_LOCKS, place)


@contextmanager
def keeping_a_place() -> Iterator[None]:
    """Keep workers out of one place, so that a caller with several calls to make waits in line only once."""
    with _signalling(KEEPING_A_PLACE) if settings.LLM_MODEL and not is_in_worker.get() else nullcontext():
        yield


def _take_place() -> int | None:
    """Take a free place. A worker takes none while a caller is in line."""
    places = range(settings.LLM_CONCURRENCY)
    if is_in_worker.get():
        if _is_signalled(IN_LINE):
            return None
        places = places[_is_signalled(KEEPING_A_PLACE) :][::-1]
    return next((place for place in places if _lock("pg_try_advisory_lock", SLOT_LOCKS, place)), None)


@contextmanager
def _signalling(signal: int) -> Iterator[None]:
    _lock("pg_advisory_lock_shared", SIGNAL_LOCKS, signal)
    try:
        yield
    finally:
        _lock("pg_advisory_unlock_shared", SIGNAL_LOCKS, signal)


def _is_signalled(signal: int) -> bool:
    is_free = _lock("pg_try_advisory_lock", SIGNAL_LOCKS, signal)
    return not (is_free and _lock("pg_advisory_unlock", SIGNAL_LOCKS, signal))


def _lock(function: str, first: int, second: int) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s, %s)", [first, second])
        return bool(cursor.fetchone()[0])


def check_pause(model: str) -> None:
    """Postpone the call if the model is paused, unless someone has asked for a retry since it last failed."""
    operation = current_operation.get()
    if pause := pause_of(model, operation.retried_at if operation else None):
        raise pause


def pause_of(model: str, retried_at: datetime | None = None) -> Paused | None:
    """The model's pause, if its last few calls failed. It is longer with each failure that follows."""
    ended = ModelCall.objects.filter(model=model, ended_at__isnull=False).order_by("-pk")
    latest = ended[: FAILURES_BEFORE_PAUSE + len(PAUSES) - 1]
    failures = list(takewhile(lambda call: call.status in OUTAGES, latest))
    if len(failures) < FAILURES_BEFORE_PAUSE or not (failed_at := failures[0].ended_at):
        return None
    until = failed_at + PAUSES[len(failures) - FAILURES_BEFORE_PAUSE]
    if until <= timezone.now() or (retried_at and retried_at > failed_at):
        return None
    return Paused(f"Calls to the LLM are paused until {until:%H:%M} UTC. {failures[0].error}", until)


def check_budget(bank: Bank, tokens: int) -> None:
    """Postpone the call if it would pass the bank's daily cap. The check holds until the transaction ends."""
    cap = f"{settings.LLM_DAILY_TOKENS:,} LLM tokens for a day (HINDSIGHT_LLM_DAILY_TOKENS)"
    if tokens > settings.LLM_DAILY_TOKENS:
        raise TooLong(f"This prompt alone is longer than a bank's {cap}.")
    _lock("pg_advisory_xact_lock", BUDGET_LOCKS, bank.pk % 2**31)
    if spent_today(bank) + tokens > settings.LLM_DAILY_TOKENS:
        message = f"Calls to the LLM are paused until midnight UTC: this bank has used its {cap}."
        raise Postponed(message, _midnight() + timedelta(days=1))


def spent_today(bank: Bank) -> int:
    today = ModelCall.objects.filter(bank=bank, started_at__gte=_midnight())
    return today.aggregate(spent=Sum(F("input_tokens") + F("output_tokens"), default=0))["spent"]


def _midnight() -> datetime:
    return timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
