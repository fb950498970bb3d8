"""The review inbox: conflicts, challenges, proposals and flags."""

from typing import Any, cast

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from banks.access.actors import Rank
from banks.console.actions import action
from banks.console.views import bank_view
from banks.models import Bank
from knowledge.api.reviews import ReviewReply, describe_review
from knowledge.models import Review
from knowledge.pages.mental_models import find_model
from knowledge.pages.revisions import body_of, with_sources
from knowledge.reviews import settling
from memory.consolidation import conflicts
from memory.models import Conflict, Memory
from memory.queries.citing import facts_behind
from memory.scope import Scope

REVIEWS_ON_A_PAGE = 10
MOST_QUOTES = 3


def waiting_count(bank: Bank) -> int:
    return conflicts.open_conflicts(bank).count() + settling.waiting_reviews(Scope(bank)).count()


def _sides(conflict: Conflict) -> list[tuple[str, Memory]]:
    """Return a conflict's two memories with their roles, the one with more authority first."""
    sides = [("standing", conflict.standing), ("contrary", conflict.contrary)]
    return sorted(sides, key=lambda side: -side[1].authority)


def _describe_conflicts(bank: Bank, rows: QuerySet[Conflict]) -> list[tuple[Conflict, list[Any]]]:
    behind = facts_behind(
        Scope(bank), [side for conflict in rows for side in (conflict.standing, conflict.contrary)]
    )
    return [
        (conflict, [(name, side, behind[side.pk][:MOST_QUOTES]) for name, side in _sides(conflict)])
        for conflict in rows
    ]


def _describe_reviews(rows: QuerySet[Review]) -> list[tuple[ReviewReply, str, int]]:
    """Describe the reviews, each with the present text and revision of its mental model."""
    rows = rows.select_related("model__page").prefetch_related(
        "model__revision__blocks__citations",
        "revision__base__blocks__citations",
        with_sources("revision__blocks__citations"),
    )
    return [
        (describe_review(review), body_of(review.model.blocks()), review.model.revision_number)
        for review in rows
    ]


@bank_view(Rank.CURATOR, "GET")
def inbox(request: HttpRequest, bank: Bank) -> HttpResponse:
    """List conflicts, and then the reviews of mental models; each oldest first."""
    disputed, waiting = conflicts.open_conflicts(bank), settling.waiting_reviews(Scope(bank)).order_by("pk")
    model = find_model(bank, request.GET["model"]) if "model" in request.GET else None
    if model:
        disputed, waiting = disputed.none(), waiting.filter(model=model)
    before = disputed.count()
    page = Paginator(range(before + waiting.count()), REVIEWS_ON_A_PAGE).get_page(request.GET.get("page"))
    start, end = (page.number - 1) * REVIEWS_ON_A_PAGE, page.number * REVIEWS_ON_A_PAGE
    context = {
        "conflicts": _describe_conflicts(bank, disputed[start:end]),
        "reviews": _describe_reviews(waiting[max(start - before, 0) : max(end - before, 0)]),
        "model": model,
        "page": page,
        "count": page.paginator.count,
    }
    return TemplateResponse(request, "knowledge/reviews.html", context)


@action(Rank.CURATOR)
def settle_conflict(request: HttpRequest, bank: Bank, conflict_id: str) -> str:
    conflicts.settle_conflict(bank, conflict_id, cast(conflicts.Keep, request.POST.get("keep", "")))
    return "The conflict is settled."


@action(Rank.CURATOR)
def settle_review(request: HttpRequest, bank: Bank, review_id: str) -> str:
    if "reject" in request.POST:
        settling.reject(bank, review_id)
        return "The text stays as it was."
    text, offered = (request.POST.get(name, "").replace("\r\n", "\n") for name in ("text", "offered"))
    edit = {"text": text, "base_revision": request.POST.get("base_revision")}
    # The box comes back filled even if nobody typed in it, and what it was filled with may be out of date.
    is_edited = text.strip() != offered.strip()
    settling.accept(bank, review_id, settling.Acceptance.model_validate(edit if is_edited else {}))
    return "The change is made."
