"""List background work, with what each operation is about; retry and cancel it."""

from collections import defaultdict

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse

from banks import operations
from banks.access.actors import Rank
from banks.console.actions import action
from banks.console.activity import name_of
from banks.console.views import bank_view, paged
from banks.models import Bank, Operation
from knowledge.models import MentalModel
from memory.models.documents import DocumentEvent


def _subjects(bank: Bank, listed: list[Operation]) -> dict[int, dict[str, str]]:
    """Map each operation's key to the addresses and names of its mental model or its documents."""
    subjects: dict[int, dict[str, str]] = defaultdict(dict)
    asked = {operation.pk: operation.payload.get("mental_model_id", "") for operation in listed}
    models = MentalModel.objects.filter(bank=bank, public_id__in=asked.values(), page__trashed_at=None)
    names = dict(models.values_list("public_id", "name"))
    for key, model_id in asked.items():
        if model_id in names:
            subjects[key][reverse("model", args=[bank.public_id, model_id])] = names[model_id]
    events = DocumentEvent.objects.filter(operation__in=listed).order_by("pk")
    for key, document, title, name in events.values_list(
        "operation", "document", "document__title", "document__public_id"
    ):
        subjects[key][reverse("document", args=[bank.public_id, document])] = title or name
    return subjects


@bank_view(Rank.CURATOR, "GET")
def operation_list(request: HttpRequest, bank: Bank) -> HttpResponse:
    rows = Operation.objects.filter(bank=bank).order_by("-pk")
    status = request.GET.get("status", "")
    page = paged(request, rows.filter(status=status) if status else rows)
    about = _subjects(bank, list(page))
    named = [(operation, name_of(operation), [*about[operation.pk].items()]) for operation in page]
    context = {"rows": named, "page": page, "status": status, "statuses": Operation.Status.values}
    return TemplateResponse(request, "banks/operations.html", context)


@action(Rank.CURATOR)
def retry(request: HttpRequest, bank: Bank, operation_id: str) -> str:
    operations.retry(operations.find_operation(bank, operation_id))
    return "The operation will run again."


@action(Rank.CURATOR)
def cancel(request: HttpRequest, bank: Bank, operation_id: str) -> str:
    operations.cancel(operations.find_operation(bank, operation_id))
    return "The operation is cancelled."
