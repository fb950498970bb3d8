"""Run tasks that call the LLM side by side."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import TypeVar

from django.conf import settings
from django.db import connection

from banks.llm.endpoints import load_litellm

Result = TypeVar("Result")
MAX_THREADS = 8  # in one process, over all its callers: each thread holds a database connection

_threads = threading.BoundedSemaphore(MAX_THREADS)
_is_in_thread = ContextVar("is_in_thread", default=False)


def calls_at_once() -> int:
    """How many tasks `in_parallel` runs at one time, and so a good size for a batch."""
    return min(settings.LLM_CONCURRENCY, MAX_THREADS)


def in_parallel(tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
    """Run tasks at the same time. Results come in order, up to the first failure, which stops the rest.

    They run one by one inside a transaction, which other threads cannot see into, and inside another task.
    """
    tasks = list(tasks)
    if min(len(tasks), calls_at_once()) <= 1 or connection.in_atomic_block or _is_in_thread.get():
        yield from (task() for task in tasks)
        return
    load_litellm()
    pool = ThreadPoolExecutor(calls_at_once())
    try:
        for running in [pool.submit(copy_context().run, _run_in_thread, task) for task in tasks]:
            yield running.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _run_in_thread(task: Callable[[], Result]) -> Result:
    _is_in_thread.set(True)
    with _threads:
        try:
            return task()
        finally:
            connection.close()
