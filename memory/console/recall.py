from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from banks.access.actors import Rank
from banks.console.forms import TagsField, errors_on
from banks.console.snippets import snippets
from banks.console.views import bank_view
from banks.models import Bank
from memory.models import Memory
from memory.recall import EFFORT, RecallRequest, recall
from memory.recall.reply import reply_to

TOKENS_SHOWN = 1024
BUDGETS = [(name, name) for name in EFFORT]


class RecallForm(forms.Form):
    query = forms.CharField(widget=forms.SearchInput({"placeholder": "Ask a question, or name a topic"}))
    type = forms.ChoiceField(choices=[("", "Everything"), *Memory.Type.choices], required=False)
    tags = TagsField(help_text="")
    budget = forms.ChoiceField(choices=BUDGETS, initial="mid")


@bank_view(Rank.CURATOR, "GET")
def try_recall(request: HttpRequest, bank: Bank) -> HttpResponse:
    form = RecallForm({"budget": "mid"} | request.GET.dict() if request.GET else None)
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            body = {
                "query": given["query"],
                "types": [given["type"]] if given["type"] else [],
                "tags": given["tags"],
                "budget": given["budget"],
                "max_tokens": TOKENS_SHOWN,
            }
            wanted = RecallRequest(**body, trace=True)
            reply = reply_to(wanted, recall(wanted.scope(bank), wanted))
            trace = reply.trace or {}
            context |= {
                "results": list(zip(reply.results, trace["results"], strict=True)),
                "stages": {name.replace("_", " "): took for name, took in trace["milliseconds"].items()},
                "snippets": snippets(request, bank, "memories/recall", body),
            }
    return TemplateResponse(request, "memory/recall.html", context)
