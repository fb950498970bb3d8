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
from knowledge.reviews import questions, settling
from knowledge.reviews.secrets import SecretReview, describe_secrets, waiting_secrets
from memory.api.filters import TagQuery
from memory.api.rulings import Settlement
from memory.consolidation.conflicts import settle_conflict
from memory.models import Conflict
from memory.queries.citing import Quote, facts_behind, quote_of
from memory.scope import Scope
from memory.secrets import holding


class ReviewsQuery(Paging, TagQuery):
    kind: Literal["conflict", "challenge", "proposal", "flag", "question", "secret"] | None = None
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


class WordingCount(BaseModel):
    text: str
    count: int


class QuestionNote(BaseModel):
    author: str
    note: str


class QuestionReview(BaseModel):
    id: UUID
    kind: Literal["question"] = "question"
    created_at: datetime
    count: int
    tags: list[str]
    wordings: list[WordingCount]
    notes: list[QuestionNote]


class ReviewList(Listing):
    items: list[ReviewReply | ConflictReview | QuestionReview | SecretReview]


class SentQuestion(BaseModel):
    review_id: UUID


class Acceptance(settling.Acceptance, questions.Answer):
    pass


class Settled(BaseModel):
    id: str
    outcome: str
    mental_model_id: str | None = None  # that now answers the questions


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
        elif settling.is_removal(review):
            reply.note = f"A new edition of its source no longer says: {review.fact.text}"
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


def describe_questions(like: questions.LikeQuestions) -> QuestionReview:
    return QuestionReview(
        id=like.first.review_id,
        created_at=like.first.created_at,
        count=len(like.sent),
        tags=like.first.tags,
        wordings=[WordingCount(text=text, count=count) for text, count in like.wordings],
        notes=[QuestionNote(author=question.author, note=question.note) for question in like.noted],
    )


class Questions(BankView):
    @endpoint(Rank.READ_KEY, status=201, tagged_keys=True)
    def post(self, body: questions.NewQuestion) -> SentQuestion:
        """Send the curators a question that got no answer, or a bad one. Like questions share a review."""
        return SentQuestion(review_id=questions.send_question(self.bank, body).review_id)


class Reviews(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, query: ReviewsQuery) -> ReviewList:
        """List what waits for a curator.

        Secrets come first, then those of mental models, then conflicts, each oldest first; then
        questions, the most asked first.
        """
        scope = Scope(self.bank, query.groups())
        rows, conflicts = settling.waiting_reviews(scope).order_by("pk"), settling.waiting_conflicts(scope)
        rows = rows.filter(where_given(kind=query.kind, model__public_id=query.mental_model_id))
        if query.mental_model_id or query.kind not in (None, "conflict"):
            conflicts = conflicts.none()
        asked = questions.waiting_questions(scope)
        if query.mental_model_id or query.kind not in (None, "question"):
            asked = asked.none()
        secrets = waiting_secrets(scope)
        if query.mental_model_id or query.kind not in (None, "secret"):
            secrets = secrets.none()
        total, (secrets, rows, conflicts, asked) = settling.page_of(
            [secrets, rows, conflicts, asked], query.offset, query.limit
        )
        items: list[ReviewReply | ConflictReview | QuestionReview | SecretReview] = [
            *describe_secrets(self.bank, secrets),
            *map(describe_review, rows),
            *(describe_conflict(conflict, scope) for conflict in conflicts),
            *map(describe_questions, questions.load_questions(self.bank, asked)),
        ]
        return ReviewList(items=items, total=total, limit=query.limit, offset=query.offset)

    @endpoint(Rank.CURATOR, status=201)
    def post(self, body: settling.NewFlag) -> ReviewReply:
        """Flag a block for a curator."""
        return describe_review(settling.raise_flag(self.bank, body))


class Accept(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, review_id: str, body: Acceptance) -> Settled:
        """Accept a proposal, a challenge or a flag, answer questions, or erase a secret."""
        if questions.questions_in(self.bank, review_id).exists():
            model = questions.answer_questions(self.bank, review_id, body)
            return Settled(id=review_id, outcome="accepted", mental_model_id=model.public_id)
        if holding.is_waiting(self.bank, review_id):
            holding.erase_secret(self.bank, review_id)
        else:
            settling.accept(self.bank, review_id, with_if_match(self.request, body))
        return Settled(id=review_id, outcome="accepted")


class Reject(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, review_id: str) -> Settled:
        """Reject a proposal, a challenge or a flag, dismiss questions, or show again what is no secret."""
        if questions.questions_in(self.bank, review_id).exists():
            questions.dismiss_questions(self.bank, review_id)
        elif holding.is_waiting(self.bank, review_id):
            holding.release_secret(self.bank, review_id)
        else:
            settling.reject(self.bank, review_id)
        return Settled(id=review_id, outcome="rejected")


class Settle(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, review_id: str, body: Settlement) -> Settled:
        """Settle a conflict that waits for review."""
        conflict = settle_conflict(self.bank, review_id, body.keep)
        return Settled(id=review_id, outcome=conflict.outcome)
