"""Other wordings of the question that a mental model answers."""

from uuid import UUID

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from banks.access.actors import Rank
from banks.console.actions import action
from banks.console.forms import errors_on
from banks.console.views import bank_view
from banks.input import limits
from banks.models import Bank
from knowledge.console.wiki import wiki_response
from knowledge.pages.mental_models import find_model
from knowledge.reflect import wordings


class WordingForm(forms.Form):
    text = forms.CharField(
        label="Another wording", max_length=limits.NAME_LENGTH, widget=forms.TextInput({"autofocus": True})
    )


@bank_view(Rank.CURATOR, "GET", "POST")
def wording_list(request: HttpRequest, bank: Bank, model_id: str) -> HttpResponse:
    form = WordingForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            wordings.add_wording(bank, model_id, form.cleaned_data["text"])
            return redirect("wordings", bank.public_id, model_id)
    context = {"model": find_model(bank, model_id), "wordings": wordings.wordings_of(bank, model_id)}
    return wiki_response(request, bank, "knowledge/wordings.html", context | {"form": form})


@action(Rank.CURATOR)
def remove(request: HttpRequest, bank: Bank, model_id: str, wording_id: UUID) -> str:
    wordings.remove_wording(bank, model_id, wording_id)
    return "The wording is removed."
