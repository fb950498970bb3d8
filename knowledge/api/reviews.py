"""What waits for a curator, and settling it."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from pydantic import BaseModel

from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.views import BankView, Listing, endpoint
from banks.input.finding import where_given
from knowledge.api.revisions import with_if_match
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
        text=next((block.text for block in blocks if block.public_id == review.block_id), None),
    )
    if review.revision:
        reply.note, reply.suggested_text = review.revision.cause, body_of(settling.proposed_blocks(review))
        reply.diff = diff_of(body_of(blocks), reply.suggested_text)
        new = facts_stated(blocks_of(review.revision)) - facts_stated(blocks_of(model.revision))
        cited = dict.fromkeys(fact for block in cited_blocks(review.revision) for fact in block.facts())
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
    @endpoint(Rank.READ_KEY)
    def get(self, query: ReviewsQuery) -> ReviewList:
        """List what waits for a curator.

        Those of mental models come first, then conflicts; each oldest first.
        """
        scope = Scope(self.bank, query.groups())
        rows, conflicts = settling.waiting_reviews(scope).order_by("pk"), settling.waiting_conflicts(scope)
        rows = rows.filter(where_given(kind=query.kind, model__public_id=query.mental_model_id))
        if query.mental_model_id or query.kind not in (None, "conflict"):
            conflicts = conflicts.none()
        count = rows.count()
        items: list[ReviewReply | ConflictReview] = [describe_review(review) for review in query.page(rows)]
        rest = Paging(limit=query.limit - len(items), offset=max(query.offset - count, 0))
        items += [describe_conflict(conflict, scope) for conflict in rest.page(conflicts)]
        total = count + conflicts.count()
        return ReviewList(items=items, total=total, limit=query.limit, offset=query.offset)

    @endpoint(Rank.CURATOR, status=201)
    def post(self, body: settling.NewFlag) -> ReviewReply:
        """Flag a block for a curator."""
        return describe_review(settling.raise_flag(self.bank, body))


class Accept(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, review_id: str, body: settling.Acceptance) -> Settled:
        """Accept a proposal, a challenge or a flag."""
        settling.accept(self.bank, review_id, with_if_match(self.request, body))
        return Settled(id=review_id, outcome="accepted")


class Reject(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, review_id: str) -> Settled:
        """Reject a proposal, a challenge or a flag."""
        settling.reject(self.bank, review_id)
        return Settled(id=review_id, outcome="rejected")


class Settle(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, review_id: str, body: Settlement) -> Settled:
        """Settle a conflict that waits for review."""
        conflict = settle_conflict(self.bank, review_id, body.keep)
        return Settled(id=review_id, outcome=conflict.outcome)
