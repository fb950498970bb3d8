"""What holds calls back. All of it lives in PostgreSQL, so it holds across processes and hosts."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from itertools import takewhile

from django.conf import settings
from django.db import connection
from django.db.models import F, Sum
from django.utils import timezone

from banks.errors import Postponed
from banks.llm.errors import OUTAGES, TooLong
from banks.models import Bank, ModelCall

SLOT_LOCKS, BUDGET_LOCKS = 0x4C4C4D, 0x4C4C4E  # the first halves of advisory lock keys
SLOT_POLL_SECONDS = 0.1
FAILURES_BEFORE_PAUSE = 3
PAUSES = [timedelta(minutes=minutes) for minutes in (0.5, 1, 2, 4, 8, 15)]


@contextmanager
def slot() -> Iterator[None]:
    """Wait for one of the places for a call. PostgreSQL frees the place of a process that dies."""
    deadline = time.monotonic() + settings.LLM_TIMEOUT
    while (place := _take_place()) is None:
        if time.monotonic() > deadline:
            message = "The LLM is busy with other calls (HINDSIGHT_LLM_CONCURRENCY)."
            raise Postponed(message, timezone.now() + timedelta(seconds=5))
        time.sleep(SLOT_POLL_SECONDS)
    try:
        yield
    finally:
        _lock("pg_advisory_unlock", SLOT_LOCKS, place)


def _take_place() -> int | None:
    places = range(settings.LLM_CONCURRENCY)
    return next((place for place in places if _lock("pg_try_advisory_lock", SLOT_LOCKS, place)), None)


def _lock(function: str, first: int, second: int) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s, %s)", [first, second])
        return bool(cursor.fetchone()[0])


def check_outage() -> None:
    """Postpone the call if the last few failed: for longer with each failure that follows."""
    ended = ModelCall.objects.filter(model=settings.LLM_MODEL, ended_at__isnull=False).order_by("-pk")
    latest = ended[: FAILURES_BEFORE_PAUSE + len(PAUSES) - 1]
    failures = list(takewhile(lambda call: call.status in OUTAGES, latest))
    if len(failures) >= FAILURES_BEFORE_PAUSE and (failed_at := failures[0].ended_at):
        until = failed_at + PAUSES[len(failures) - FAILURES_BEFORE_PAUSE]
        if until > timezone.now():
            raise Postponed(
                f"Calls to the LLM are paused until {until:%H:%M} UTC. {failures[0].error}", until
            )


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
