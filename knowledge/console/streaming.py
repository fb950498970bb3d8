"""Send a screen at once, then the steps of its slow work as they happen, then the result.

All of it is one reply, which a browser shows as it arrives. So it needs no script, and nothing is stored.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, copy_context
from queue import SimpleQueue

from django.db import connection
from django.http import HttpResponseBase, StreamingHttpResponse
from django.template.response import SimpleTemplateResponse
from django.utils.html import format_html

from knowledge.reflect.engines.contract import OnStep

RESULT_MARK = "<!-- result -->"  # in the screen's template
FAILED = '<p class="notice error" role="alert">Something went wrong. The server’s log has the cause.</p>'
Work = Callable[[OnStep], str]  # tells of each step, and returns the result as HTML


def with_steps(screen: SimpleTemplateResponse, work: Work) -> HttpResponseBase:
    """The rendered screen, with the work's steps and result in the place of its mark."""
    before, _, after = screen.content.decode().partition(RESULT_MARK)
    # The reply is sent after the gate has let go of the caller, so the work takes the context along.
    parts = _parts(before, work, after, copy_context())
    return StreamingHttpResponse(parts, headers={"X-Accel-Buffering": "no"})  # or nginx holds the steps back


def _parts(before: str, work: Work, after: str, context: Context) -> Iterator[str]:
    steps: SimpleQueue[str | None] = SimpleQueue()

    def run() -> str:
        try:
            return work(steps.put)
        finally:
            steps.put(None)
            connection.close()

    yield f'{before}<ol class="steps" aria-label="Steps" aria-live="polite">'
    # Leaving this waits for the work, even if the browser has gone, so it stays within its share of threads.
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(context.run, run)
        for step in iter(steps.get, None):
            yield format_html("<li>{}</li>", step)
    yield f"</ol>{FAILED if running.exception() else running.result()}{after}"
    running.result()  # raises what failed, for the server's log
