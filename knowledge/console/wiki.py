"""Read the wiki: its pages, its other mental models, and their history."""

from collections import defaultdict
from typing import Any

from django.core.paginator import Page
from django.db.models import Count, F, Q, QuerySet
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.vary import vary_on_headers

from banks.access.actors import Rank, current_actor
from banks.console.views import bank_view, paged
from banks.models import Bank
from knowledge.console.citations import with_citations
from knowledge.models import Block, Citation, MentalModel, Node
from knowledge.pages import history, tree
from knowledge.pages.exclusions import list_exclusions
from knowledge.pages.export import download_markdown
from knowledge.pages.links import PageLinks
from knowledge.pages.mental_models import find_model
from knowledge.pages.revisions import body_of, cited_blocks, open_reviews
from knowledge.pages.search import search_pages
from knowledge.pages.visibility import visible_models
from knowledge.passages.markup import DEFINITION
from knowledge.refresh.staleness import stale_message
from knowledge.refresh.triggers import emptied_by_tags
from memory.consolidation.conflicts import open_conflicts
from memory.models import Memory
from memory.scope import Scope
from memory.text.rendering import heading_level, is_heading
from memory.text.segments import plain_text

MOST_HITS = 20
MOST_RELATED = 5
MOST_UNFOLDED = 40  # a larger tree starts with its folders closed
CONTENTS_DEPTH = 3
LONGEST_SEARCH = 500
CHALLENGED = "A challenge to its text awaits review."


def wiki_response(
    request: HttpRequest, bank: Bank, template: str, context: dict[str, Any]
) -> TemplateResponse:
    """Render a screen with the tree beside it."""
    branches = tree.read_tree(Scope(bank), names_only=True)
    beside = {"branches": branches, "is_small": _count_nodes(branches) <= MOST_UNFOLDED}
    return TemplateResponse(request, template, context | beside)


def _count_nodes(branches: list[tree.Branch]) -> int:
    return sum(1 + _count_nodes(branch.children) for branch in branches)


def address_of(model: MentalModel) -> str:
    page = getattr(model, "page", None)
    return reverse("page" if page else "model", args=[model.bank.public_id, (page or model).public_id])


@vary_on_headers("HX-Target")  # or Back could show the hits alone
@bank_view(Rank.PUBLIC, "GET")
def wiki(request: HttpRequest, bank: Bank) -> HttpResponse:
    if "folder" in request.GET:
        return _show_folder(request, bank, tree.find_node(bank, request.GET["folder"]))
    text = request.GET.get("q", "").strip()[:LONGEST_SEARCH]
    context = {"q": text, "hits": search_pages(Scope(bank), text, MOST_HITS, is_typing=True) if text else []}
    if request.headers.get("HX-Target") == "hits":
        return TemplateResponse(request, "knowledge/hits.html", context)
    pages = tree.nodes_of(bank).exclude(model=None)
    recent = paged(request, pages.order_by(F("model__revision__created_at").desc(nulls_last=True), "pk"))
    return wiki_response(request, bank, "knowledge/wiki.html", context | _listing(recent))


@bank_view(Rank.PUBLIC, "GET")
def page(request: HttpRequest, bank: Bank, page_id: str) -> HttpResponse:
    node = tree.find_page(bank, page_id)
    return _show_model(request, bank, node.content, {"node": node, "folders": tree.ancestors(node.parent)})


@bank_view(Rank.PUBLIC, "GET")
def models(request: HttpRequest, bank: Bank) -> HttpResponse:
    rows = visible_models(Scope(bank)).filter(page=None).select_related("revision").order_by("name", "pk")
    listed = paged(request, rows)
    context = {"page": listed, "rows": [(model, stale_message(model)) for model in listed]}
    return wiki_response(request, bank, "knowledge/models.html", context)


@bank_view(Rank.PUBLIC, "GET")
def model(request: HttpRequest, bank: Bank, model_id: str) -> HttpResponse:
    found = find_model(bank, model_id)
    return redirect(address_of(found)) if hasattr(found, "page") else _show_model(request, bank, found, {})


@bank_view(Rank.READER, "GET")
def revisions(request: HttpRequest, bank: Bank, model_id: str) -> HttpResponse:
    found = find_model(bank, model_id)
    listed = paged(request, history.published_revisions(found).prefetch_related("blocks", "base__blocks"))
    rows = [
        (
            revision,
            body_of(list(revision.base.blocks.all())) if revision.base else "",
            body_of(list(revision.blocks.all())),
        )
        for revision in listed
    ]
    return wiki_response(
        request, bank, "knowledge/history.html", {"model": found, "page": listed, "rows": rows}
    )


@bank_view(Rank.PUBLIC, "GET")
def download(request: HttpRequest, bank: Bank, model_id: str) -> HttpResponse:
    found = find_model(bank, model_id)
    links = PageLinks(Scope(bank), lambda *place: request.build_absolute_uri(address_in_page(*place)))
    text = download_markdown(found, links)
    saved_as = content_disposition_header(
        True, f"{slugify(found.name, allow_unicode=True)[:100] or 'page'}.md"
    )
    return HttpResponse(text, "text/markdown; charset=utf-8", headers={"Content-Disposition": saved_as})


def _show_folder(request: HttpRequest, bank: Bank, folder: Node) -> HttpResponse:
    if folder.model:
        return redirect(address_of(folder.model))
    inside = tree.nodes_of(bank).filter(parent=folder).alias(has_text=Q(model__isnull=False))
    inside = inside.order_by("has_text", Lower("name"), "pk")
    context = {"folder": folder, "folders": tree.ancestors(folder.parent)}
    return wiki_response(request, bank, "knowledge/folder.html", context | _listing(paged(request, inside)))


def _listing(nodes: Page) -> dict[str, Any]:
    return {"page": nodes, "waits": any(node.model and _is_being_written(node.model) for node in nodes)}


def _is_being_written(model: MentalModel) -> bool:
    return not (model.revision_id or model.proposal_id or model.failed_at)


def _show_model(request: HttpRequest, bank: Bank, model: MentalModel, place: dict[str, Any]) -> HttpResponse:
    blocks = cited_blocks(model.revision)
    reviews = defaultdict(set)
    for block_id, kind in open_reviews(model).values_list("block_id", "kind"):
        reviews[block_id].add(kind)
    for block_id in _disputed_blocks(model):
        reviews[block_id].add("conflict")
    numbers: dict[Memory, int] = {}
    rows, links = [], PageLinks(Scope(bank), address_in_page)
    for block in blocks:
        # A link's address, defined elsewhere in its source, is cited only so that erasure finds it.
        stated = [fact for fact in block.facts() if not DEFINITION.match(fact.quote)] or block.facts()
        cited = [(numbers.setdefault(fact, len(numbers) + 1), fact) for fact in stated]
        rows.append((block, with_citations(links.resolved(block), cited), reviews[block.public_id]))
    sources = dict.fromkeys(fact.source.part.document for fact in numbers)
    context = {
        "model": model,
        "waits": not model.revision_id,
        "blocks": rows,
        "emptied_by_tags": "" if rows else emptied_by_tags(model),
        "sources": sources,
        "contents": _contents(blocks),
        "kept_off": [] if current_actor().is_reader else list_exclusions(model),
        "related": _related_pages(model, [document.pk for document in sources]),
        "stale_cause": CHALLENGED
        if any("challenge" in kinds for kinds in reviews.values())
        else stale_message(model),
    }
    return wiki_response(request, bank, "knowledge/page.html", context | place)


def address_in_page(page: Node, block_id: str) -> str:
    return address_of(page.content) + (f"#{block_id}" if block_id else "")


def _contents(blocks: list[Block]) -> list[tuple[str, str, int]]:
    """Return the id, words and depth of each heading that is not too deep to list."""
    headings = [(block, heading_level(block.text)) for block in blocks if is_heading(block.text)]
    top = min((level for _, level in headings), default=0)
    return [
        (block.public_id, plain_text(block.text.lstrip("# ")), level - top)
        for block, level in headings
        if level - top < CONTENTS_DEPTH
    ]


def _disputed_blocks(model: MentalModel) -> set[str]:
    """Return the ids of the blocks that state one side of an open conflict."""
    conflicts = open_conflicts(model.bank)
    sides = Q(belief__in=conflicts.values("standing")) | Q(belief__in=conflicts.values("contrary"))
    citing = Citation.objects.filter(sides, block__revision=model.revision)
    return {
        key for key, text in citing.values_list("block__public_id", "block__text") if not is_heading(text)
    }


def _related_pages(model: MentalModel, documents: list[int]) -> QuerySet[Node]:
    """Return the pages that draw most on the same documents."""
    citing = Citation.objects.filter(fact__chunk__part__document__in=documents)
    pages = (
        tree.nodes_of(model.bank).filter(model__revision__blocks__citations__in=citing).exclude(model=model)
    )
    return pages.annotate(shared=Count("*")).order_by("-shared", "name")[:MOST_RELATED]
