"""Say why the database failed. Its own messages are never shown, since they may quote a memory."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.errors import ConfigurationLimitExceeded, DiskFull

from banks.errors import DATABASE_IS_DOWN

logger = logging.getLogger(__name__)


def is_disk_full(error: Exception) -> bool:
    """Whether the database met the end of its disk, or of its quota on it."""
    return isinstance(error.__cause__, DiskFull | ConfigurationLimitExceeded)


def log_outage(error: Exception) -> str:
    """Log the cause of a database error, and return it as a sentence for the caller."""
    cause = "The database's disk is full." if is_disk_full(error) else "The database does not answer."
    logger.error("%s (%s)", cause, type(error.__cause__ or error).__name__)
    return cause


@contextmanager
def logging_outages() -> Iterator[None]:
    """For background work, which goes on when the database is back."""
    try:
        yield
    except DATABASE_IS_DOWN as error:
        log_outage(error)
