"""What the LLM wrote that was not kept, and what its provider stopped."""

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from banks.access.actors import Rank
from banks.console.actions import action
from banks.console.views import bank_view, paged
from banks.models import Bank
from memory.support import refusals


@bank_view(Rank.CURATOR, "GET")
def refused_texts(request: HttpRequest, bank: Bank) -> HttpResponse:
    context = {"page": paged(request, refusals.refusals_of(bank))}
    return TemplateResponse(request, "memory/refused.html", context)


@action(Rank.CURATOR)
def dismiss(request: HttpRequest, bank: Bank, refused_id: str) -> str:
    refusals.dismiss_refusal(bank, refused_id)
    return "Dismissed."


@action(Rank.CURATOR)
def dismiss_all(request: HttpRequest, bank: Bank) -> str:
    refusals.dismiss_all_refusals(bank)
    return "All are dismissed."
