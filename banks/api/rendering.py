"""Write replies and errors as JSON."""

from collections.abc import Iterable, Mapping
from typing import Any

import pydantic
from django.db import InterfaceError, OperationalError
from pydantic_core import to_json
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from banks.errors import Refusal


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


def explain_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=error.status)
    if isinstance(error, pydantic.ValidationError):
        place = "query" if context["request"].method in ("GET", "DELETE") else "body"
        problems = [
            {"loc": [place, *problem["loc"]], "msg": problem["msg"], "type": problem["type"]}
            for problem in error.errors()[:20]
        ]
        return Response({"detail": problems}, status=422)
    if isinstance(error, OperationalError | InterfaceError):
        return Response({"detail": "The database does not answer. Try again shortly."}, status=503)
    return exception_handler(error, context)
