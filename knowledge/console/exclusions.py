"""See what is kept off a page, and let it back."""

from django.http import HttpRequest, HttpResponse

from banks.access.actors import Rank
from banks.console.actions import action
from banks.console.views import bank_view, paged
from banks.models import Bank
from knowledge.console.wiki import wiki_response
from knowledge.pages import exclusions
from knowledge.pages.mental_models import find_model


@bank_view(Rank.CURATOR, "GET")
def kept_off(request: HttpRequest, bank: Bank, model_id: str) -> HttpResponse:
    model = find_model(bank, model_id)
    context = {"model": model, "page": paged(request, exclusions.list_exclusions(model))}
    return wiki_response(request, bank, "knowledge/exclusions.html", context)


@action(Rank.CURATOR)
def let_back(request: HttpRequest, bank: Bank, model_id: str) -> str:
    exclusions.remove_exclusions(bank, model_id, request.POST.get("id"))
    return "That is no longer kept off, and the text is being refreshed."
