"""A bank's write lock, and the clock that numbers its changes."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import OperationalError, connection, transaction
from django.utils import timezone
from psycopg.errors import LockNotAvailable, QueryCanceled

from banks.errors import Busy, NotFound
from banks.models import Bank, Clock

Given = ParamSpec("Given")
Result = TypeVar("Result")
_is_writing = ContextVar("is_writing", default=False)

LOCK_SECONDS = 15  # far longer than a batch of consolidation holds the lock
STALLED_LOCK_SECONDS = 0.5
RETRY_AFTER = timedelta(seconds=10)
# Not lock_timeout, which starts again each time that a waiter moves up the line.
TAKE_LOCK = """
    SET LOCAL statement_timeout = %s;
    UPDATE banks_clock SET value = value + 1, ticked_at = %s WHERE bank_id = %s RETURNING value;
    SET LOCAL statement_timeout TO DEFAULT
"""
_stalled_until: dict[int, float] = {}


@contextmanager
def writing(bank: Bank) -> Iterator[int]:
    """A transaction that holds the bank's write lock, and the number of this change.

    Every writer takes this lock first, so writers cannot deadlock, and the numbers follow the order
    of commits. Do slow work before it, and check inside it that the work is still wanted.
    Raises `Busy` if the lock does not come within `LOCK_SECONDS`.
    """
    with transaction.atomic():
        change, token = _take_lock(bank), _is_writing.set(True)
        try:
            yield change
        finally:
            _is_writing.reset(token)


def needs_lock(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Make a function refuse to run outside `writing`."""

    @wraps(function)
    def checked(*args: Given.args, **kwargs: Given.kwargs) -> Result:
        if not _is_writing.get():
            raise RuntimeError(
                f"{function.__qualname__} needs the bank's write lock: use `with writing(bank)`."
            )
        return function(*args, **kwargs)

    return checked


def _take_lock(bank: Bank) -> int:
    # Once a writer has waited in vain, those in line behind it do not each wait as long again.
    is_stalled = time.monotonic() < _stalled_until.get(bank.pk, 0)
    seconds = STALLED_LOCK_SECONDS if is_stalled else LOCK_SECONDS
    try:
        with connection.cursor() as cursor:
            cursor.execute(TAKE_LOCK, [round(1000 * seconds), timezone.now(), bank.pk])
            cursor.nextset()
            row = cursor.fetchone()
    except OperationalError as error:
        if not isinstance(error.__cause__, QueryCanceled | LockNotAvailable):
            raise
        _stalled_until[bank.pk] = time.monotonic() + LOCK_SECONDS
        raise Busy("The bank is busy with a long change.", timezone.now() + RETRY_AFTER) from None
    _stalled_until.pop(bank.pk, None)
    if row is None:
        raise NotFound(f"The bank {bank.public_id!r} has been deleted.")
    return row[0]


def latest_change(bank: Bank) -> int:
    """The number of the bank's last committed change."""
    return Clock.objects.filter(bank=bank).values_list("value", flat=True).first() or 0
