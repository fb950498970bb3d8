from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import path

from banks.console.forms import TagsField, errors_on
from banks.console.views import bank_view
from banks.models import Bank
from memory.models import Memory
from memory.recall import RecallRequest, recall
from memory.recall.reply import reply_to

TOKENS_SHOWN = 1024


class RecallForm(forms.Form):
    query = forms.CharField(
        widget=forms.SearchInput({"placeholder": "Ask a question, or name a topic", "autofocus": True})
    )
    type = forms.ChoiceField(choices=[("", "Everything"), *Memory.Type.choices], required=False)
    tags = TagsField(help_text="")


@bank_view
def try_recall(request: HttpRequest, bank: Bank) -> HttpResponse:
    form = RecallForm(request.GET or None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            types = [given["type"]] if given["type"] else []
            wanted = RecallRequest(
                query=given["query"], types=types, tags=given["tags"], max_tokens=TOKENS_SHOWN
            )
            found = recall(wanted.scope(bank), wanted)
            context |= {
                "results": reply_to(wanted, found).results,
                "milliseconds": 1000 * sum(found.seconds.values()),
            }
    return TemplateResponse(request, "memory/recall.html", context)


urlpatterns = [path("recall", try_recall, name="recall")]
