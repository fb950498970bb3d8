"""Write replies and errors as JSON."""

from collections.abc import Iterable, Mapping
from typing import Any

import pydantic
from django.http import HttpRequest
from pydantic_core import to_json
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import BadFields
from banks.errors import DATABASE_IS_DOWN, Busy, Refusal, TooMany
from banks.lock import RETRY_AFTER
from banks.outages import log_outage

# A field that takes only null is an option of the Hindsight API that we refuse.
MESSAGES = {"none_required": "This option is not supported: leave it out"}


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        return b"" if data is None else to_json(data, by_alias=True)


class AlwaysJson(DefaultContentNegotiation):
    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        return JsonRenderer(), JsonRenderer.media_type


def explain(error: Exception, request: HttpRequest) -> tuple[int, Any, dict[str, str]]:
    """Return the status, detail and headers for a refusal, a bad field, or a database that is down."""
    if isinstance(error, pydantic.ValidationError):
        error = BadFields("query" if request.method in ("GET", "DELETE") else "body", error)
    if isinstance(error, BadFields):
        problems = [
            {
                "loc": [error.place, *problem["loc"]],
                "msg": MESSAGES.get(problem["type"], problem["msg"]),
                "type": problem["type"],
            }
            for problem in error.invalid.errors()[:20]
        ]
        return error.status, problems, {}
    if isinstance(error, TooMany):
        return error.status, str(error), {"Retry-After": str(error.seconds)}
    if isinstance(error, Busy):
        return error.status, f"{error} Try again shortly.", {"Retry-After": str(RETRY_AFTER.seconds)}
    if isinstance(error, Refusal):
        return error.status, str(error), {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
    return 503, f"{log_outage(error)} Try again shortly.", {"Retry-After": "5"}


def explain_error(error: Exception, context: dict[str, Any]) -> Response | None:
    from rest_framework.views import exception_handler  # that module imports this one, through the settings

    if not isinstance(error, (Refusal, pydantic.ValidationError, *DATABASE_IS_DOWN)):
        return exception_handler(error, context)
    status, detail, headers = explain(error, context["request"])
    return Response({"detail": detail}, status=status, headers=headers)
