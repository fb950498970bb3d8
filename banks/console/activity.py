"""The line that shows background work, and tells the page when the bank has changed."""

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django_htmx.http import trigger_client_event

from banks.access.actors import Rank
from banks.console.views import bank_view
from banks.lock import latest_change
from banks.models import Bank, Operation

DOING = {
    "retain": "Reading",
    "file_convert_retain": "Reading a file",
    "consolidation": "Consolidating",
    "follow_up": "Tidying up after stopped work",
    "refresh_mental_model": "Writing a page",
    "check_mental_models": "Checking pages",
    "weigh_opinions": "Weighing opinions",
}


@bank_view(Rank.CURATOR, "GET")
def activity(request: HttpRequest, bank: Bank) -> HttpResponse:
    unfinished = Operation.objects.filter(bank=bank, status__in=Operation.UNFINISHED)
    current = unfinished.order_by("-status", "-error", "pk").first()
    seen = latest_change(bank)
    context = {"operation": current, "doing": current and DOING.get(current.kind, "Working"), "seen": seen}
    response = TemplateResponse(request, "banks/activity.html", context | {"count": unfinished.count()})
    return (
        response if request.GET.get("seen") == str(seen) else trigger_client_event(response, "bank-changed")
    )
