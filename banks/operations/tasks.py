from celery import shared_task

from banks.operations import runner
from banks.outages import logging_outages


@shared_task(name="banks.work")
def work() -> None:
    with logging_outages():
        runner.work()
