from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import path

from banks import operations
from banks.console.actions import action
from banks.console.activity import DOING
from banks.console.views import bank_view, paged
from banks.models import Bank, Operation


@bank_view
def operation_list(request: HttpRequest, bank: Bank) -> HttpResponse:
    rows = Operation.objects.filter(bank=bank).order_by("-pk")
    status = request.GET.get("status", "")
    page = paged(request, rows.filter(status=status) if status else rows)
    named = [(each, DOING.get(each.kind, each.kind.replace("_", " "))) for each in page]
    context = {"rows": named, "page": page, "status": status, "statuses": Operation.Status.values}
    return TemplateResponse(request, "banks/operations.html", context)


@action
def retry(request: HttpRequest, bank: Bank, operation_id: str) -> str:
    operations.retry(operations.find_operation(bank, operation_id))
    return "The operation will run again."


@action
def cancel(request: HttpRequest, bank: Bank, operation_id: str) -> str:
    operations.cancel(operations.find_operation(bank, operation_id))
    return "The operation is cancelled."


urlpatterns = [
    path("operations", operation_list, name="operations"),
    path("operations/<operation_id>/retry", retry, name="retry-operation"),
    path("operations/<operation_id>/cancel", cancel, name="cancel-operation"),
]
