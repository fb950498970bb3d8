from celery import shared_task

from banks import runner

TURN_SECONDS = 10  # or a backlog would keep every worker from the sweep, which waits in the same queue


@shared_task(name="banks.work")
def work() -> None:
    runner.work(TURN_SECONDS)


@shared_task(name="banks.sweep")
def sweep() -> None:
    runner.sweep()
