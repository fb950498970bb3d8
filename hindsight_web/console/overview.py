"""The screens that span the apps: the list of banks, and a bank's overview."""

from django import forms
from django.db.models import Count, Exists, OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import path
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from banks import limits, operations
from banks.access import audit
from banks.access.callers import caller_of
from banks.actors import Rank
from banks.banks import BankChanges, ensure_bank, update_bank
from banks.console.forms import errors_on
from banks.console.views import bank_view, paged
from banks.errors import Conflict
from banks.models import Bank, Operation
from knowledge.tree import nodes_of
from memory.models import Document, Memory
from memory.stats import stats_of

RECENT = 6


class BankForm(forms.Form):
    name = forms.CharField(max_length=limits.NAME_LENGTH, help_text="A team, a project or an agent.")
    mission = forms.CharField(
        required=False, widget=forms.Textarea({"rows": 2}), help_text="Optional. What this bank is for."
    )


def home(request: HttpRequest) -> HttpResponse:
    form = BankForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            changes = BankChanges(**form.cleaned_data)
            public_id = slugify(form.cleaned_data["name"], allow_unicode=True) or "bank"
            if Bank.objects.filter(public_id=public_id).exists():
                raise Conflict(f"There is already a bank with the id {public_id!r}. Choose another name.")
            audit.note(request, created=public_id)
            return redirect("overview", update_bank(ensure_bank(public_id), changes).public_id)
    documents = Document.objects.filter(bank=OuterRef("pk")).values("bank").annotate(count=Count("pk"))
    caller = caller_of(request)
    if caller.is_visitor and not caller.banks().exists():
        return redirect("login")
    banks = (
        caller.banks()
        .order_by("name", "pk")
        .annotate(
            document_count=Subquery(documents.values("count")),
            is_curated=Exists(caller.banks(Rank.CURATOR).filter(pk=OuterRef("pk"))),
        )
    )
    return TemplateResponse(request, "home.html", {"form": form, "banks": paged(request, banks)})


@bank_view
def overview(request: HttpRequest, bank: Bank) -> HttpResponse:
    stats, pages = stats_of(bank), nodes_of(bank).exclude(model=None)
    context = {
        "stats": stats,
        "fact_count": sum(stats.nodes_by_fact_type.get(name, 0) for name in Memory.FACT_TYPES),
        "page_count": pages.count(),
        "pages": pages.order_by("-model__revision__created_at")[:RECENT],
        "documents": Document.objects.filter(bank=bank).order_by("-updated_at")[:RECENT],
        "troubles": Operation.objects.filter(bank=bank).exclude(error="").order_by("-pk")[:RECENT],
    }
    return TemplateResponse(request, "overview.html", context)


@require_POST
@bank_view
def retry(request: HttpRequest, bank: Bank, operation_id: str) -> HttpResponse:
    operations.retry(operations.find_operation(bank, operation_id))
    return redirect("overview", bank.public_id)


urlpatterns = [
    path("", overview, name="overview"),
    path("operations/<operation_id>/retry", retry, name="retry"),
]
site_urlpatterns = [path("", home, name="home")]
