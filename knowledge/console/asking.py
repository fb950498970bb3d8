"""Reflect, in the wiki's ask box and in the playground."""

import re
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from banks.access.actors import Rank
from banks.access.rules import allow
from banks.console.forms import TagsField, errors_on
from banks.console.snippets import snippets
from banks.console.views import bank_view
from banks.models import Bank
from knowledge.console.wiki import address_in_page, wiki_response
from knowledge.pages.links import PageLinks
from knowledge.passages.markup import REFERENCE, code_spans, is_within, label_of, link_definitions
from knowledge.reflect import ReflectRequest, reflect
from knowledge.reflect.engines.contract import Draft
from knowledge.reflect.reply import reply_to
from memory.console.recall import BUDGETS
from memory.scope import Scope


class AskForm(forms.Form):
    query = forms.CharField(
        label="Question", widget=forms.SearchInput({"placeholder": "What would you like to know?"})
    )


class ReflectForm(AskForm):
    context = forms.CharField(required=False)
    tags = TagsField(help_text="")
    budget = forms.ChoiceField(choices=BUDGETS, initial="low")


def _with_page_links(bank: Bank, draft: Draft) -> str:
    """Return an answer's text, in which a link to another document leads to that document's page."""

    def origin_of(link: str) -> str:
        facts = (fact for source in draft.cited if link in source.text for fact in source.facts)
        return next((fact.source.part.document.public_id for fact in facts), "")

    def inline(link: re.Match[str]) -> str:  # the local engine gives its addresses last, as references
        defined = definitions.get(label_of(link[2] or link[1]))
        return f"[{link[1]}]({defined[1]})" if defined and not is_within(link.start(), code) else link[0]

    text = draft.text_without_source_list
    definitions, code = link_definitions(text), code_spans(text)
    is_by_a_person = any(source.is_curated for source in draft.cited)
    links = PageLinks(Scope(bank), address_in_page)
    return links.resolved_text(REFERENCE.sub(inline, text), origin_of, is_by_a_person=is_by_a_person)


def _answer(bank: Bank, form: forms.Form) -> dict[str, Any]:
    if form.is_valid():
        with errors_on(form):
            wanted = ReflectRequest.model_validate(form.cleaned_data | {"include": {"tool_calls": {}}})
            reflection = reflect(bank, wanted)
            reply, draft = reply_to(wanted.scope(bank), wanted, reflection), reflection.draft
            return {
                "form": form,
                "reply": reply,
                "text": _with_page_links(bank, draft),
                "sources": draft.cited,
                "is_unanswered": not draft.cited or draft.text.startswith("I don't know"),
            }
    return {"form": form}


@allow(Rank.READER, "GET")
@bank_view(Rank.READER, "POST", read_only=True, threads="reflects")
def ask(request: HttpRequest, bank: Bank) -> HttpResponse:
    form = AskForm(request.POST or None, initial={"query": request.GET.get("q")})
    return wiki_response(request, bank, "knowledge/ask.html", _answer(bank, form))


@allow(Rank.CURATOR, "GET")
@bank_view(Rank.CURATOR, "POST", read_only=True, threads="reflects")
def try_reflect(request: HttpRequest, bank: Bank) -> HttpResponse:
    form = ReflectForm(request.POST or None)
    context = _answer(bank, form)
    if "reply" in context:
        context["snippets"] = snippets(request, bank, "reflect", form.cleaned_data)
    return TemplateResponse(request, "knowledge/reflect.html", context)
