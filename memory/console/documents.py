"""Add documents, read them, and open the passage behind a citation."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Max, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from banks import limits
from banks.banks import idle_settings
from banks.console.forms import TagsField, errors_on
from banks.console.views import bank_view, paged
from banks.errors import NotFound, Refusal
from banks.models import Bank, Operation
from memory import files
from memory.finding import find_memory
from memory.models import Document, Fact, Memory
from memory.retain import Item, RetainRequest, extraction, retain, uploads
from memory.times import stated_date

TROUBLE_SHOWN_FOR = timedelta(days=1)
MOST_TROUBLES = 10


class PasteForm(forms.Form):
    content = forms.CharField(
        label="Text",
        strip=False,
        widget=forms.Textarea({"rows": 6, "placeholder": "Notes, Markdown, or a conversation as Name: text"}),
    )
    document_id = forms.CharField(
        label="Name",
        required=False,
        max_length=limits.NAME_LENGTH,
        help_text="Optional. The same name replaces the earlier text.",
    )
    tags = TagsField()


def _retain(bank: Bank, item: dict[str, Any]) -> None:
    retain(bank, RetainRequest.model_validate({"items": [Item.model_validate(item)], "async": True}))


@bank_view
def documents(request: HttpRequest, bank: Bank) -> HttpResponse:
    form = PasteForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            text = given["content"].replace("\r\n", "\n")  # a browser's line ends, not the writer's
            _retain(
                bank,
                given
                | {
                    "content": text,
                    "document_id": given["document_id"] or None,
                    "timestamp": stated_date(text),
                },
            )
            messages.success(request, "The text is saved. Its facts will appear in a moment.")
            return redirect("documents", bank.public_id)
    page = paged(request, Document.objects.filter(bank=bank).order_by("-updated_at", "-pk"))
    facts = Fact.objects.valid().filter(chunk__part__document__in=list(page))
    counts = dict(facts.values_list("chunk__part__document").annotate(Count("pk")))
    rows = [(each, counts.get(each.pk, 0)) for each in page]
    context = {"form": form, "page": page, "rows": rows, "suffixes": files.SUFFIXES}
    context |= {"idle_settings": idle_settings(bank), "troubles": _troubles(bank)}
    return TemplateResponse(request, "memory/documents.html", context)


def _troubles(bank: Bank) -> list[str]:
    """Why work waits, and why a text or a file was not read."""
    failed = Q(
        status=Operation.Status.FAILED,
        kind__in=[extraction.KIND, uploads.KIND],
        updated_at__gt=timezone.now() - TROUBLE_SHOWN_FOR,
    )
    troubled = Operation.objects.filter(failed | Q(status=Operation.Status.PENDING), bank=bank).exclude(
        error=""
    )
    latest = troubled.values("error").annotate(at=Max("updated_at")).order_by("-at")
    return [each["error"] for each in latest[:MOST_TROUBLES]]


@require_POST
@bank_view
def upload(request: HttpRequest, bank: Bank) -> HttpResponse:
    saved = 0
    for file in request.FILES.getlist("files"):
        name = str(file.name)
        try:
            files.check(name, file)
            uploads.retain_file(bank, name, file, uploads.options_for(name, {"document_id": name}, []))
            saved += 1
        except Refusal as refusal:
            messages.error(request, f"{name}: {refusal}")
    if saved:
        messages.success(request, f"{saved} {'file is' if saved == 1 else 'files are'} saved.")
    return redirect("documents", bank.public_id)


@bank_view
def document(request: HttpRequest, bank: Bank, key: int) -> HttpResponse:
    found = get_object_or_404(Document, bank=bank, pk=key)
    text = found.text()
    start, end = len(text), len(text)
    if "quote" in request.GET:
        fact = _fact(bank, request.GET["quote"])
        if fact.source.part.document == found and not fact.source.part.is_retired:
            start, end = fact.span
    context = {"document": found, "part": found.current_parts().last()} | _marked(text, start, end)
    return TemplateResponse(request, "memory/document.html", context)


@bank_view
def quote(request: HttpRequest, bank: Bank, memory_id: UUID) -> HttpResponse:
    fact = _fact(bank, memory_id)
    context = {"fact": fact, "part": fact.source.part} | _marked(fact.source.text, fact.start, fact.end)
    template = "memory/passage.html" if "HX-Request" in request.headers else "memory/quote.html"
    return TemplateResponse(request, template, context, headers={"Vary": "HX-Request"})


def _fact(bank: Bank, memory_id: str | UUID) -> Memory:
    fact = find_memory(bank, memory_id)
    if not fact.is_fact:
        raise NotFound("Only a fact has a quote.")
    return fact


def _marked(text: str, start: int, end: int) -> dict[str, str]:
    return {"before": text[:start], "quote": text[start:end], "after": text[end:].rstrip()}


urlpatterns = [
    path("documents", documents, name="documents"),
    path("documents/upload", upload, name="upload"),
    path("documents/<int:key>", document, name="document"),
    path("quotes/<uuid:memory_id>", quote, name="quote"),
]
