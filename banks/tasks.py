from celery import shared_task

from banks import runner


@shared_task(name="banks.work")
def work() -> None:
    runner.work()


@shared_task(name="banks.sweep")
def sweep() -> None:
    runner.sweep()
