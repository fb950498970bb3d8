from importlib import import_module

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import include, path

# Each of these has `urlpatterns` below a bank's address, and may have `site_urlpatterns` from the root.
API = [
    "banks.api.banks",
    "banks.api.operations",
    "memory.api.banks",
    "memory.api.retain",
    "memory.api.recall",
    "memory.api.memories",
    "memory.api.documents",
    "knowledge.api.pages",
]
CONSOLE = [
    "hindsight_web.console",
    "banks.console.activity",
    "memory.console.documents",
    "memory.console.recall",
    "knowledge.console.wiki",
    "knowledge.console.nodes",
]

urlpatterns = [
    path("", include("hindsight_web.health")),
    *(path("v1/default/banks/<bank_id>", include(module)) for module in API),
    *(path("banks/<bank_id>/", include(module)) for module in CONSOLE),
    *(each for module in API + CONSOLE for each in getattr(import_module(module), "site_urlpatterns", [])),
]


def _problem(request: HttpRequest, status: int, detail: str) -> HttpResponse:
    if request.path.startswith("/v1/"):
        return JsonResponse({"detail": detail}, status=status)
    return render(request, "problem.html", {"detail": detail}, status=status)


def handler400(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _problem(request, 400, str(exception) or "The request could not be read.")


def handler404(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _problem(request, 404, "There is nothing at this address.")


def handler500(request: HttpRequest) -> HttpResponse:
    return _problem(request, 500, "Something went wrong on the server. Its log has the details.")
