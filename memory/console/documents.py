"""List documents, and add them."""

from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count, Max, Q
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils import timezone

from banks.access.actors import Rank
from banks.banks import settings_warnings
from banks.console.forms import TagsField, errors_on
from banks.console.views import bank_view, paged
from banks.errors import Refusal
from banks.input import limits
from banks.models import Bank, Operation
from memory.formats import files
from memory.models import Chunk, Document, Fact
from memory.retain import Item, RetainRequest, job, retain, uploads
from memory.text.times import stated_date

TROUBLE_SHOWN_FOR = timedelta(days=1)
MOST_TROUBLES = 10
OPENING_LENGTH = 200  # characters read of an untitled document, to tell it from others in the list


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
        help_text="Optional. The same name replaces the earlier text, and keeps its tags and authority.",
    )
    tags = TagsField()


def _retain(bank: Bank, item: dict[str, Any]) -> None:
    retain(bank, RetainRequest.model_validate({"items": [Item.model_validate(item)], "async": True}))


@bank_view(Rank.CURATOR, "GET", "POST")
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
                    "tags": given["tags"] or None,
                    "timestamp": stated_date(text),
                },
            )
            messages.success(request, "The text is saved. Its facts will appear in a moment.")
            return redirect("documents", bank.public_id)
    name = request.GET.get("q", "").strip()
    named = Q(title__icontains=name) | Q(public_id__icontains=name) if name else Q()
    page = paged(request, Document.objects.filter(named, bank=bank).order_by("-updated_at", "-pk"))
    facts = Fact.objects.valid().filter(chunk__part__document__in=list(page))
    counts = dict(facts.values_list("chunk__part__document").annotate(Count("pk")))
    untitled = [each for each in page if not each.title]
    firsts = Chunk.objects.filter(part__document__in=untitled, part__is_retired=False, position=0)
    openings = dict(firsts.values_list("part__document", Left("text", OPENING_LENGTH)))
    rows = [(each, counts.get(each.pk, 0), openings.get(each.pk, "")) for each in page]
    context = {"form": form, "page": page, "rows": rows, "q": name, "suffixes": files.SUFFIXES}
    context |= {"settings_warnings": settings_warnings(bank), "troubles": _troubles(bank)}
    return TemplateResponse(request, "memory/documents.html", context)


def _troubles(bank: Bank) -> list[str]:
    """Why work waits, and why a text or a file was not read."""
    failed = Q(
        status=Operation.Status.FAILED,
        kind__in=[job.KIND, uploads.KIND],
        updated_at__gt=timezone.now() - TROUBLE_SHOWN_FOR,
    )
    troubled = Operation.objects.filter(failed | Q(status=Operation.Status.PENDING), bank=bank).exclude(
        error=""
    )
    latest = troubled.values("error").annotate(at=Max("updated_at")).order_by("-at")
    return [each["error"] for each in latest[:MOST_TROUBLES]]


@bank_view(Rank.CURATOR, "POST")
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
