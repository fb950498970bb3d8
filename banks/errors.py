"""Refusals that any entrance can show as they are: each message names its cause."""

from datetime import datetime

from django.db import InterfaceError, OperationalError

DATABASE_IS_DOWN = (OperationalError, InterfaceError)


class Refusal(Exception):
    """A request that cannot be carried out."""

    status = 400
    plain = ""  # what a screen says in place of a message that holds ids or the names of fields

    def __init__(self, message: str, *, plain: str = "") -> None:
        super().__init__(message)
        self.plain = plain or self.plain

    @property
    def for_people(self) -> str:
        return self.plain or str(self)


class Unauthorised(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404
    plain = "That is no longer here. Someone may have changed or deleted it, or the link may be wrong."


def gone(what: str) -> str:
    """The plain words for a thing that was not found."""
    return f"This {what} is not here. It may have been deleted, or the link may be wrong."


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
