"""Read the wiki."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import path

from banks.console.views import bank_view
from banks.models import Bank
from knowledge import tree
from knowledge.revisions import cited_blocks
from knowledge.search import search_pages
from memory.models import Memory
from memory.scope import Scope

MOST_HITS = 20
LONGEST_SEARCH = 500


def wiki_response(request: HttpRequest, bank: Bank, template: str, context: dict[str, Any]) -> HttpResponse:
    """A screen with the tree beside it."""
    return TemplateResponse(request, template, context | {"branches": tree.read_tree(Scope(bank))})


@bank_view
def wiki(request: HttpRequest, bank: Bank) -> HttpResponse:
    text = request.GET.get("q", "").strip()[:LONGEST_SEARCH]
    context = {
        "q": text,
        "hits": search_pages(Scope(bank), text, MOST_HITS) if text else [],
        "pages": tree.nodes_of(bank).exclude(model=None).order_by("-model__revision__created_at")[:MOST_HITS],
    }
    return wiki_response(request, bank, "knowledge/wiki.html", context)


@bank_view
def page(request: HttpRequest, bank: Bank, page_id: str) -> HttpResponse:
    node = tree.find_page(bank, page_id)
    numbers: dict[Memory, int] = {}
    blocks = [
        (block, [(numbers.setdefault(fact, len(numbers) + 1), fact) for fact in block.facts()])
        for block in cited_blocks(node.content.revision)
    ]
    sources = dict.fromkeys(fact.source.part.document for fact in numbers)
    context = {"node": node, "folders": tree.ancestors(node.parent), "blocks": blocks, "sources": sources}
    return wiki_response(request, bank, "knowledge/page.html", context)


urlpatterns = [path("wiki", wiki, name="wiki"), path("wiki/pages/<page_id>", page, name="page")]
