"""What a reader gets in place of the screens that would show too much."""

from collections.abc import Callable
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from banks.console.views import bank_view
from banks.errors import NotFound
from banks.models import Bank
from knowledge.pages.visibility import visible_models
from memory.models import Memory
from memory.scope import Scope


def overview(request: HttpRequest, bank_id: str) -> HttpResponse:
    return redirect("wiki", bank_id)


@bank_view
def quote(request: HttpRequest, bank: Bank, memory_id: UUID) -> HttpResponse:
    """The cited words alone: the text around them may be all of a short document."""
    cited = Memory.objects.filter(
        citations__block__revision__in=visible_models(Scope(bank)).values("revision")
    )
    fact = cited.with_source().filter(public_id=memory_id).first()
    if fact is None:
        raise NotFound("No page cites this passage.")
    context = {"fact": fact, "part": fact.source.part, "quote": fact.quote}
    template = "memory/passage.html" if "HX-Request" in request.headers else "memory/quote.html"
    return TemplateResponse(request, template, context, headers={"Vary": "HX-Request"})


VIEWS: dict[str, Callable[..., HttpResponse]] = {"GET console:/": overview, "GET console:/quotes/*": quote}
