"""Reflect, in the wiki's ask box and in the playground."""

import re
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.template.response import TemplateResponse

from banks import llm
from banks.access.actors import Rank
from banks.access.rules import allow
from banks.console.forms import TagsField, errors_on
from banks.console.snippets import snippets
from banks.console.views import bank_view
from banks.models import Bank
from knowledge.console.streaming import with_steps
from knowledge.console.wiki import address_in_page, wiki_response
from knowledge.pages.links import PageLinks
from knowledge.passages.markup import REFERENCE, code_spans, is_within, label_of, link_definitions
from knowledge.reflect import ReflectRequest, reflect
from knowledge.reflect.engines.contract import Draft, OnStep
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


def _answer(bank: Bank, form: forms.Form, on_step: OnStep = lambda _: None) -> dict[str, Any]:
    """What a screen shows of the answer. Nothing if there is none: the form then has the cause."""
    with errors_on(form):
        wanted = ReflectRequest.model_validate(form.cleaned_data | {"include": {"tool_calls": {}}})
        reflection = reflect(bank, wanted, on_step)
        reply, draft = reply_to(wanted.scope(bank), wanted, reflection), reflection.draft
        return {
            "reply": reply,
            "text": _with_page_links(bank, draft),
            "sources": draft.cited,
            "is_unanswered": not draft.cited or draft.text.startswith("I don't know"),
        }
    return {}


def _with_answer(
    request: HttpRequest, bank: Bank, form: forms.Form, screen: TemplateResponse
) -> HttpResponse:
    """Put the answer on the screen. An LLM takes a while, so its steps are shown as they happen."""
    context: dict[str, Any] = {"bank": bank, "form": form} | (screen.context_data or {})
    screen.context_data = context

    def result(on_step: OnStep) -> str:
        answer = _answer(bank, form, on_step)
        errors = [error for errors in form.errors.values() for error in errors]
        return render_to_string(context["result"], context | answer | {"failures": errors}, request)

    if form.is_valid() and llm.is_configured():
        context["is_streamed"] = True
        screen.add_post_render_callback(lambda rendered: with_steps(rendered, result))
    elif form.is_valid():
        context |= _answer(bank, form)
    return screen


@allow(Rank.READER, "GET")
@bank_view(Rank.READER, "POST", read_only=True, threads="reflects")
def ask(request: HttpRequest, bank: Bank) -> HttpResponse:
    form = AskForm(request.POST or None, initial={"query": request.GET.get("q")})
    screen = wiki_response(request, bank, "knowledge/ask.html", {"result": "knowledge/ask_result.html"})
    return _with_answer(request, bank, form, screen)


@allow(Rank.CURATOR, "GET")
@bank_view(Rank.CURATOR, "POST", read_only=True, threads="reflects")
def try_reflect(request: HttpRequest, bank: Bank) -> HttpResponse:
    form = ReflectForm(request.POST or None)
    context: dict[str, Any] = {"result": "knowledge/reflect_result.html"}
    if form.is_valid():
        context["snippets"] = snippets(request, bank, "reflect", form.cleaned_data)
    return _with_answer(request, bank, form, TemplateResponse(request, "knowledge/reflect.html", context))
