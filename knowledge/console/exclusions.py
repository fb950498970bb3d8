"""See what is kept off a page, and let it back."""

from django.http import HttpRequest, HttpResponse
from django.urls import path

from banks.console.actions import action
from banks.console.views import bank_view, paged
from banks.models import Bank
from knowledge.console.wiki import wiki_response
from knowledge.pages import exclusions
from knowledge.pages.mental_models import find_model


@bank_view
def kept_off(request: HttpRequest, bank: Bank, model_id: str) -> HttpResponse:
    model = find_model(bank, model_id)
    context = {"model": model, "page": paged(request, exclusions.kept_off(model))}
    return wiki_response(request, bank, "knowledge/exclusions.html", context)


@action
def let_back(request: HttpRequest, bank: Bank, model_id: str) -> str:
    exclusions.let_back(bank, model_id, request.POST.get("id"))
    return "That is no longer kept off, and the text is being refreshed."


urlpatterns = [
    path("wiki/models/<model_id>/exclusions", kept_off, name="exclusions"),
    path("wiki/models/<model_id>/exclusions/let-back", let_back, name="let-back"),
]
