"""Say what went wrong: as JSON to a program, and as a page to a person."""

import sys

import pydantic
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from banks.api.rendering import explain
from banks.console.explaining import in_words
from banks.errors import DATABASE_IS_DOWN, Forbidden, NotFound, Refusal


def is_for_machines(request: HttpRequest) -> bool:
    return request.path.startswith(("/v1/", "/mcp", "/health", "/metrics", "/version", "/openapi"))


def refuse(request: HttpRequest, error: Exception) -> HttpResponse:
    status, detail, headers = explain(error, request)
    if is_for_machines(request):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    if isinstance(error, Refusal | pydantic.ValidationError):
        detail = in_words(error)
    # With the request, the page would read the session, and the database may be what failed.
    context = {"detail": detail, "status": status}
    page = render_to_string("problem.html", context, request if status < 500 else None)
    return HttpResponse(page, status=status, headers=headers)


class Broken(Refusal):
    status = 500


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, Refusal(str(exception) or "The request could not be read."))


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return refuse(request, Forbidden("This form is out of date, or came from another site. Load it again."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    nothing = "There is nothing at this address."
    return refuse(request, NotFound(nothing, plain=nothing))


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(error := sys.exception(), DATABASE_IS_DOWN):
        return refuse(request, error)
    request_id = getattr(request, "id", "-")
    return refuse(request, Broken(f"Something went wrong on the server. Look for {request_id} in its log."))
