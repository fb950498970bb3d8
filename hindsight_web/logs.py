"""Log lines carry the id of their request or operation, and no memory's text."""

import logging
import os
import traceback
from contextvars import ContextVar
from typing import Any

request_id: ContextVar[str] = ContextVar("request_id", default="-")


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        # Django logs a failed response after the middleware has returned, and passes the request along.
        request = getattr(record, "request", None)
        record.origin = getattr(record, "operation_id", None) or getattr(request, "id", request_id.get())
        record.exc_text = None  # another handler's formatter may have left its own
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        """Where it happened, and its type. An exception's message often quotes the data that caused it."""
        lines, error, seen = [], ei[1], set()
        while error and id(error) not in seen:
            seen.add(id(error))
            cause = f" ({os.strerror(error.errno)})" if isinstance(error, OSError) and error.errno else ""
            lines += [f"{type(error).__qualname__}{cause} at:\n", *traceback.format_tb(error.__traceback__)]
            error = error.__cause__ or error.__context__
        return "".join(lines).rstrip()
