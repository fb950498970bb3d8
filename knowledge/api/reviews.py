"""What waits for a curator, and settling it."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import Paging, body, query
from banks.api.views import BankView, Listing
from knowledge.api.revisions import on_revision
from knowledge.erasure.redaction import hidden_block
from knowledge.models import Review
from knowledge.pages.revisions import blocks_of, body_of, cited_blocks, diff_of, facts_stated
from knowledge.reviews import settling
from memory.api.filters import TagQuery
from memory.api.rulings import Settlement
from memory.consolidation.conflicts import settle_conflict
from memory.models import Conflict
from memory.queries.citing import Quote, facts_behind, quote_of
from memory.scope import Scope


class ReviewsQuery(Paging, TagQuery):
    kind: Literal["conflict", "challenge", "proposal", "flag"] | None = None
    mental_model_id: str | None = None


class ReviewReply(BaseModel):
    id: UUID
    kind: str
    cause: str | None
    created_at: datetime
    mental_model_id: str
    page_id: str | None
    name: str
    author: str | None
    block_id: str | None
    text: str | None = None  # of the block, as it stands
    note: str | None = None
    evidence: list[Quote] = []
    suggested_text: str | None = None  # for the block; of a proposal, for the whole page
    diff: str | None = None


class SideReply(BaseModel):
    id: UUID
    text: str
    evidence: list[Quote]


class ConflictReview(BaseModel):
    id: UUID
    kind: Literal["conflict"] = "conflict"
    created_at: datetime
    standing: SideReply
    contrary: SideReply


class ReviewList(Listing):
    items: list[ReviewReply | ConflictReview]


class Settled(BaseModel):
    id: str
    outcome: str


def describe_review(review: Review) -> ReviewReply:
    model, blocks = review.model, review.model.blocks()
    reply = ReviewReply(
        id=review.public_id,
        kind=review.kind,
        cause=review.cause or None,
        created_at=review.created_at,
        mental_model_id=model.public_id,
        page_id=model.page.public_id if hasattr(model, "page") else None,
        name=model.name,
        author=review.author or None,
        block_id=review.block_id or None,
        text=next((each.text for each in blocks if each.public_id == review.block_id), None),
    )
    if review.revision:
        reply.note, reply.suggested_text = review.revision.cause, body_of(settling.proposed_blocks(review))
        reply.diff = diff_of(body_of(blocks), reply.suggested_text)
        new = facts_stated(blocks_of(review.revision)) - facts_stated(blocks_of(model.revision))
        cited = dict.fromkeys(fact for each in cited_blocks(review.revision) for fact in each.facts())
        reply.evidence = [quote_of(fact) for fact in cited if fact.pk in new]
    elif review.fact:
        reply.suggested_text = review.note
        if review.ruling_id:
            reply.note = f"{review.get_cause_display()} It says: {review.fact.text}"
        else:
            reply.evidence = [quote_of(review.fact)]
        reply.diff = diff_of(reply.text or "", review.note)
    else:
        reply.note = review.get_cause_display() or review.note
    if review.cause == Review.Cause.SOURCE_ERASED and (hidden := hidden_block(model, review.block_id)):
        reply.text = hidden.text
    return reply


def describe_conflict(conflict: Conflict, scope: Scope) -> ConflictReview:
    behind = facts_behind(scope, [conflict.standing, conflict.contrary])
    standing, contrary = (
        SideReply(id=side.public_id, text=side.text, evidence=[quote_of(fact) for fact in behind[side.pk]])
        for side in (conflict.standing, conflict.contrary)
    )
    return ConflictReview(
        id=conflict.public_id, created_at=conflict.created_at, standing=standing, contrary=contrary
    )


class Reviews(BankView):
    @extend_schema(responses=ReviewList)
    def get(self, request: Request) -> Response:
        """List what waits for a curator.

        Those of mental models come first, then conflicts; each oldest first.
        """
        wanted = query(request, ReviewsQuery)
        scope = Scope(self.bank, wanted.groups())
        rows, conflicts = settling.waiting(scope).order_by("pk"), settling.waiting_conflicts(scope)
        if wanted.kind:
            rows = rows.filter(kind=wanted.kind)
        if wanted.mental_model_id:
            rows = rows.filter(model__public_id=wanted.mental_model_id)
        if wanted.mental_model_id or wanted.kind not in (None, "conflict"):
            conflicts = conflicts.none()
        count = rows.count()
        items: list[ReviewReply | ConflictReview] = [describe_review(each) for each in wanted.of(rows)]
        rest = Paging(limit=wanted.limit - len(items), offset=max(wanted.offset - count, 0))
        items += [describe_conflict(each, scope) for each in rest.of(conflicts)]
        total = count + conflicts.count()
        return Response(ReviewList(items=items, total=total, limit=wanted.limit, offset=wanted.offset))

    @extend_schema(request=settling.NewFlag, responses={201: ReviewReply})
    def post(self, request: Request) -> Response:
        """Flag a block for a curator."""
        return Response(
            describe_review(settling.raise_flag(self.bank, body(request, settling.NewFlag))), status=201
        )


class Accept(BankView):
    @extend_schema(request=settling.Acceptance, responses=Settled)
    def post(self, request: Request, review_id: str) -> Response:
        """Accept a proposal, a challenge or a flag."""
        settling.accept(self.bank, review_id, on_revision(request, body(request, settling.Acceptance)))
        return Response(Settled(id=review_id, outcome="accepted"))


class Reject(BankView):
    @extend_schema(request=None, responses=Settled)
    def post(self, request: Request, review_id: str) -> Response:
        """Reject a proposal, a challenge or a flag."""
        settling.reject(self.bank, review_id)
        return Response(Settled(id=review_id, outcome="rejected"))


class Settle(BankView):
    @extend_schema(request=Settlement, responses=Settled)
    def post(self, request: Request, review_id: str) -> Response:
        """Settle a conflict that waits for review."""
        conflict = settle_conflict(self.bank, review_id, body(request, Settlement).keep)
        return Response(Settled(id=review_id, outcome=conflict.outcome))


urlpatterns = [
    path("/reviews", Reviews.as_view()),
    path("/reviews/<review_id>/accept", Accept.as_view()),
    path("/reviews/<review_id>/reject", Reject.as_view()),
    path("/reviews/<review_id>/settle", Settle.as_view()),
]
