"""What waits for a curator: challenges, proposals and flags, and how each is settled."""

from dataclasses import replace

from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import Field

from banks.access.actors import current_actor
from banks.errors import Conflict, NotFound, Refusal
from banks.input.fields import Id, Input, Text
from banks.input.finding import with_uuid
from banks.lock import writing
from banks.models import Bank
from knowledge.erasure import redaction
from knowledge.models import MentalModel, Review
from knowledge.pages import editing
from knowledge.pages.events import open_review
from knowledge.pages.mental_models import Content, RevisionedInput, find_model
from knowledge.pages.revisions import (
    NewBlock,
    blocks_of,
    close_reviews,
    facts_stated,
    open_reviews,
    publish,
    tidy_blocks,
)
from knowledge.pages.visibility import blocks_outside, visible_models
from knowledge.reviews.questions import MAX_NOTE_LENGTH, count_sending
from memory.consolidation.conflicts import open_conflicts
from memory.models import Memory
from memory.scope import Scope
from memory.secrets.masking import mask


class NewFlag(Input):
    mental_model_id: Id
    block_id: Id | None = None
    note: Text = Field(max_length=MAX_NOTE_LENGTH)


class Acceptance(RevisionedInput):
    text: Content | None = Field(
        None, description="Your own text: it replaces the block, or for a proposal the whole page."
    )


def waiting_reviews(scope: Scope) -> QuerySet[Review]:
    """The open reviews in a scope. Each is as private as its page, its challenger, and what it shows."""
    reviews = Review.objects.filter(model__in=visible_models(scope), outcome="")
    if scope.groups:
        barred = Memory.objects.filter(~scope.tags(), bank=scope.bank)
        own_block = Q(revision__model=OuterRef("model"), public_id=OuterRef("block_id"), is_hidden=True)
        shown = blocks_outside(scope).filter(own_block | Q(revision=OuterRef("revision")))
        reviews = reviews.exclude(fact__in=barred).exclude(Exists(shown))
    return reviews.select_related("model__revision", "revision__base", "fact__chunk__part__document")


def waiting_conflicts(scope: Scope) -> QuerySet:
    return open_conflicts(scope.bank).filter(standing__in=scope.visible(), contrary__in=scope.visible())


def page_of(lists: list[QuerySet], offset: int, limit: int) -> tuple[int, list[QuerySet]]:
    """Page through several lists as if they were one. Returns the total, and each list's part of the page."""
    total, parts = 0, []
    for rows in lists:
        parts.append(rows[max(offset - total, 0) : max(offset + limit - total, 0)])
        total += rows.count()
    return total, parts


def is_removal(review: Review) -> bool:
    """Whether a challenge's fact is one that its block rests on, and that a new edition has dropped."""
    blocks = [block for block in blocks_of(review.model.revision) if block.public_id == review.block_id]
    return not review.ruling_id and review.fact_id in facts_stated(blocks)


def raise_flag(bank: Bank, flag: NewFlag) -> Review:
    """Flag a block or a page. The same flag twice is one review."""
    count_sending(bank)
    with writing(bank):
        model = find_model(bank, flag.mental_model_id)
        if flag.block_id and all(block.public_id != flag.block_id for block in model.blocks()):
            plain = "The page has changed, and that passage is no longer on it. Read it again."
            raise NotFound(f"There is no block {flag.block_id!r} in {model.name!r}.", plain=plain)
        note = mask(bank, flag.note)
        fields = {"block_id": flag.block_id or "", "note": note, "author": current_actor().name}
        same = open_reviews(model).filter(kind=Review.Kind.FLAG, **fields).first()
        return same or open_review(Review(kind=Review.Kind.FLAG, model=model, **fields))


def accept(bank: Bank, public_id: str, acceptance: Acceptance) -> None:
    """Accept a review: make the change that it suggests, or the curator's own."""
    with editing.saving_late_edit_as_proposal(), writing(bank):
        review = _find_and_close(bank, public_id, "accepted")
        model, text = review.model, acceptance.text
        # Only the curator's own text is checked against the revision that they saw.
        base = None if text is None else acceptance.base_revision
        if review.kind == Review.Kind.PROPOSAL:
            _accept_proposal(review, text, base)
            return
        if text is not None and not review.block_id:
            raise Refusal("A flag on a whole page takes no text.")
        cites = (
            [(review.fact.pk, None)] if review.fact and not (review.ruling_id or is_removal(review)) else []
        )
        editing.check_block_unchanged(model, base, review.block_id, text, cites)
        if review.fact:  # a challenge
            text = review.note if text is None else text
            editing.change_block(model, review.block_id, text, None, "challenge accepted", cites)
        elif review.cause == Review.Cause.SOURCE_ERASED:
            _erase_or_rewrite(model, review.block_id, text)
        elif text is not None:
            editing.change_block(model, review.block_id, text)


def reject(bank: Bank, public_id: str) -> None:
    """Reject a review. A hidden block comes back, and a refresh's new facts are not proposed again."""
    with writing(bank):
        review = _find_and_close(bank, public_id, "rejected")
        if review.cause == Review.Cause.SOURCE_ERASED:
            redaction.show_block(review.model, review.block_id, current_actor().name)
        elif review.revision and not review.author:  # a refresh's proposal
            model = review.model
            editing.exclude_facts(
                model, facts_stated(blocks_of(review.revision)) - facts_stated(blocks_of(model.revision))
            )


def proposed_blocks(review: Review) -> list[NewBlock]:
    """The page as accepting would leave it: the proposal's changes, made to the current revision."""
    assert review.revision, "only a proposal has blocks"
    current, proposed = blocks_of(review.model.revision), blocks_of(review.revision)
    if review.revision.base_id == review.model.revision_id:
        return proposed
    base = {block.public_id: block.text for block in blocks_of(review.revision.base)}
    # A refresh's proposal leaves alone the blocks that are now pinned or removed. A person's may change them.
    present = {block.public_id: block for block in current}
    protected = (
        set() if review.author else {key for key in base if key not in present or present[key].is_pinned}
    )
    changed = {
        block.public_id: block
        for block in proposed
        if base.get(block.public_id) != block.text and block.public_id not in protected
    }
    removed = base.keys() - {block.public_id for block in proposed} - protected
    merged = [changed.get(block.public_id, block) for block in current if block.public_id not in removed]
    position = 0
    for block in proposed:
        ids = [block.public_id for block in merged]
        if block.public_id in ids:
            position = ids.index(block.public_id) + 1
        elif block.public_id in changed:
            merged.insert(position, block)
            position += 1
    return tidy_blocks(merged, current)


def _erase_or_rewrite(model: MentalModel, block_id: str, text: str | None) -> None:
    """Erase a hidden block, or put it back with the curator's new text. Its old wordings go either way."""
    hidden = redaction.hidden_block(model, block_id)
    if hidden and text and text.split() not in ([], hidden.text.split()):
        redaction.show_block(model, block_id, current_actor().name)
        editing.change_block(model, block_id, text)
    redaction.erase_from_history(model, block_id)


def _accept_proposal(review: Review, text: str | None, base: int | None) -> None:
    """Publish a proposal, or the curator's edit of it. What that edit leaves out stays off the page."""
    model, present, offered = review.model, blocks_of(review.model.revision), proposed_blocks(review)
    new = [block for block in offered if block not in present]
    editing.check_base_revision(model, base, text, [cite for block in new for cite in block.cites])
    if model.is_written:
        offered = [replace(block, is_pinned=True) if block in new else block for block in offered]
    ids = {block.public_id for block in offered}
    dropped = [block for block in present if block.public_id not in ids]  # which the curator may put back
    blocks = offered if text is None else editing.blocks_from_text(text, [*offered, *dropped])
    if review.author:
        editing.publish_edit(model, blocks, f"accepted an edit by {review.author}")
    elif text is None:
        publish(model, blocks, "proposal accepted", current_actor().name)
    else:
        editing.publish_edit(model, blocks, "proposal accepted, with changes", offered)


def _find_and_close(bank: Bank, public_id: str, outcome: str) -> Review:
    review = with_uuid(Review.objects.filter(model__in=visible_models(Scope(bank))), public_id).first()
    if review is None:
        raise NotFound(
            f"There is no challenge, proposal or flag {public_id!r}. A conflict is settled with `keep`."
        )
    if review.outcome:
        raise Conflict(f"This {review.kind} is no longer open: it was {review.outcome}.")
    close_reviews(Review.objects.filter(pk=review.pk), outcome, current_actor().name)
    if review.revision_id:
        MentalModel.objects.filter(pk=review.model_id, proposal=review.revision_id).update(proposal=None)
    return review
