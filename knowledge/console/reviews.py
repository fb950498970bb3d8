"""The review inbox: conflicts, challenges, proposals and flags."""

from typing import Any, cast

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import path

from banks.console.actions import action
from banks.console.views import bank_view
from banks.models import Bank
from knowledge import reviews
from knowledge.api.reviews import describe_review
from knowledge.revisions import body_of
from memory import conflicts
from memory.citing import facts_behind
from memory.models import Conflict, Memory
from memory.scope import Scope

SHOWN = 10  # of each kind of list: an inbox is worked from its top


def waiting_count(bank: Bank) -> int:
    return conflicts.open_conflicts(bank).count() + reviews.waiting(Scope(bank)).count()


def _sides(conflict: Conflict) -> list[tuple[str, Memory]]:
    """The one with more authority comes first."""
    sides = [("standing", conflict.standing), ("contrary", conflict.contrary)]
    return sorted(sides, key=lambda side: -side[1].authority)


@bank_view
def inbox(request: HttpRequest, bank: Bank) -> HttpResponse:
    disputed = list(conflicts.open_conflicts(bank)[:SHOWN])
    behind = facts_behind(Scope(bank), [side for each in disputed for side in (each.standing, each.contrary)])
    context: dict[str, Any] = {
        "conflicts": [
            (each, [(name, it, behind[it.pk][:3]) for name, it in _sides(each)]) for each in disputed
        ],
        "reviews": [
            (describe_review(each), body_of(each.model.blocks()) if each.revision else "")
            for each in reviews.waiting(Scope(bank)).order_by("pk")[:SHOWN]
        ],
        "count": waiting_count(bank),
    }
    return TemplateResponse(request, "knowledge/reviews.html", context)


@action
def settle_conflict(request: HttpRequest, bank: Bank, conflict_id: str) -> str:
    conflicts.settle_conflict(bank, conflict_id, cast(conflicts.Keep, request.POST.get("keep", "")))
    return "The conflict is settled."


@action
def settle_review(request: HttpRequest, bank: Bank, review_id: str) -> str:
    if "reject" in request.POST:
        reviews.reject(bank, review_id)
        return "The text stays as it was."
    text = request.POST.get("text")
    reviews.accept(bank, review_id, reviews.Acceptance(text=text and text.replace("\r\n", "\n")))
    return "The change is made."


urlpatterns = [
    path("reviews", inbox, name="reviews"),
    path("reviews/<review_id>", settle_review, name="settle-review"),
    path("conflicts/<conflict_id>", settle_conflict, name="settle-conflict"),
]
