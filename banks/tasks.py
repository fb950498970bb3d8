import logging
from collections.abc import Iterator
from contextlib import contextmanager

from celery import shared_task

from banks import runner
from banks.errors import DATABASE_IS_DOWN

logger = logging.getLogger(__name__)

TURN_SECONDS = 10  # or a backlog would keep every worker from the sweep, which waits in the same queue


@contextmanager
def _outlasting_an_outage() -> Iterator[None]:
    try:
        yield
    except DATABASE_IS_DOWN:
        logger.warning("The database does not answer. Work will go on when it is back.")


@shared_task(name="banks.work")
def work() -> None:
    with _outlasting_an_outage():
        runner.work(TURN_SECONDS)


@shared_task(name="banks.sweep")
def sweep() -> None:
    with _outlasting_an_outage():
        runner.sweep()
