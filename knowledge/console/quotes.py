"""Open the passage behind a citation."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from banks.access.actors import Rank
from banks.console.views import bank_view, with_bank
from banks.errors import NotFound
from banks.models import Bank
from knowledge.pages.visibility import visible_models
from memory.console.reading import find_fact
from memory.models import Memory
from memory.scope import Scope

UNCITED = "No page cites this passage now. Load the page again."


@with_bank
def cited_words(request: HttpRequest, bank: Bank, memory_id: UUID) -> HttpResponse:
    """Show only the words that a page cites. The text around them may be all of a short document."""
    cited = Memory.objects.filter(
        citations__block__revision__in=visible_models(Scope(bank)).values("revision")
    )
    fact = cited.with_source().filter(public_id=memory_id).first()
    if fact is None:
        raise NotFound(UNCITED, plain=UNCITED)
    return _passage(request, fact)


@bank_view(Rank.PUBLIC, "GET", reader_view=cited_words)
def quote(request: HttpRequest, bank: Bank, memory_id: UUID) -> HttpResponse:
    fact = find_fact(bank, memory_id)
    text = fact.source.text
    return _passage(request, fact, before=text[: fact.start], after=text[fact.end :].rstrip())


def _passage(request: HttpRequest, fact: Memory, **around: str) -> HttpResponse:
    template = "memory/passage.html" if "HX-Request" in request.headers else "memory/quote.html"
    context = {"fact": fact, "part": fact.source.part, **around}
    return TemplateResponse(request, template, context, headers={"Vary": "HX-Request"})
