"""Refusals that any entrance can show as they are: each message names its cause."""

from datetime import datetime

from django.db import InterfaceError, OperationalError

DATABASE_IS_DOWN = (OperationalError, InterfaceError)


class Refusal(Exception):
    """A request that cannot be carried out."""

    status = 400


class Unauthorised(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class TooMany(Refusal):
    status = 429

    def __init__(self, message: str, seconds: int) -> None:
        super().__init__(message)
        self.seconds = seconds


class Unavailable(Refusal):
    """Work that failed for a reason outside the request, and may succeed later."""

    status = 503


class Postponed(Unavailable):
    """Work that must wait until a known time. Waiting is not a failed attempt."""

    def __init__(self, message: str, until: datetime) -> None:
        super().__init__(message)
        self.until = until


class Busy(Postponed):
    """Another change has held the bank's write lock for long. Nothing was written."""
