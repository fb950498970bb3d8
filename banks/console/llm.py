"""The LLMs in use: a test of their connection, and the bank's latest calls."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from banks.access.actors import Rank
from banks.console.views import bank_view
from banks.llm import endpoints, health, limits
from banks.models import Bank, ModelCall

CALLS_SHOWN = 20


@bank_view(Rank.CURATOR, "GET", "POST")
def llm(request: HttpRequest, bank: Bank) -> HttpResponse:
    reports = health.probe(bank) if request.method == "POST" else {}
    names = endpoints.model_names()
    duties = {
        endpoints.MAIN: "Answers questions" if endpoints.BACKGROUND in names else "Does every task",
        endpoints.BACKGROUND: "Extracts, consolidates and writes pages",
        endpoints.FALLBACK: "Stands in for a model that is down",
    }
    context = {
        "models": [
            {"name": name, "duty": duties[role], "report": reports.get(role), "pause": limits.pause_of(name)}
            for role, name in names.items()
        ],
        "spent": limits.spent_today(bank),
        "cap": settings.LLM_DAILY_TOKENS,
        "calls": ModelCall.objects.filter(bank=bank).order_by("-started_at")[:CALLS_SHOWN],
    }
    return TemplateResponse(request, "settings/llm.html", context)
