"""Take what rests on erased memories out of every revision, proposal and review, in the trash too.

Only a person may remove what a person wrote. So a pinned block is hidden, and waits for a review.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from banks.lock import needs_lock
from banks.models import Bank
from knowledge.models import Block, Citation, MentalModel, Review, Revision
from knowledge.pages.events import open_review
from knowledge.pages.revisions import blocks_of, close_reviews, publish, tidy_blocks
from knowledge.refresh import staleness
from knowledge.refresh.job import queue_refresh, withdraw_proposal
from knowledge.refresh.model_checks import queue_model_check
from knowledge.suggestions.names import erase_names
from memory.index import among
from memory.text.rendering import is_heading

REVISION_CAUSE = "a source was erased"


def blocks_citing(bank: Bank, keys: Sequence[int] | set[int]) -> QuerySet[Block]:
    """The blocks, of any revision and hidden or not, that cite one of these memories."""
    cited = Citation.objects.filter(Q(among(keys, "fact")) | Q(among(keys, "belief")), bank=bank)
    return Block.with_hidden.filter(among(set(cited.values_list("block", flat=True))))


def blocks_to_hide(blocks: QuerySet[Block]) -> QuerySet[Block]:
    """Of these blocks, those that are pinned on a page now or hidden already, in every pinned version."""
    versions = Block.with_hidden.filter(
        revision__model=OuterRef("revision__model"), public_id=OuterRef("public_id")
    )
    protected = versions.filter(
        Q(is_hidden=True) | Q(revision=OuterRef("revision__model__revision"), is_pinned=True)
    )
    return blocks.filter(Exists(protected), is_pinned=True, revision__model__page__trashed_at=None)


@needs_lock
def redact(bank: Bank, erased: Sequence[int], **_: Any) -> None:
    """Delete or hide the blocks that cite these memories, before the memories are deleted."""
    erase_names(bank, erased)
    citing = blocks_citing(bank, erased)
    places = set(citing.values_list("revision__model", "public_id"))
    hidden = list(blocks_to_hide(citing).select_related("revision"))
    models = MentalModel.objects.filter(pk__in={key for key, _ in places}).select_related("bank", "revision")
    blocks_before = {model: blocks_of(model.revision) for model in models}
    _hide(hidden, erased)
    citing.exclude(among([block.pk for block in hidden])).delete()
    for model, before in blocks_before.items():
        withdraw_proposal(model)
        if (remaining := blocks_of(model.revision)) != before:
            publish(model, tidy_blocks(remaining, before), REVISION_CAUSE)
            if not (before[0] in remaining or before[0].is_pinned or is_heading(before[0].text)):
                models.filter(pk=model.pk).update(omission=MentalModel.Omission.OPENING)
        _redact_reviews(model, {block_id for key, block_id in places if key == model.pk})
        queue_refresh(model, REVISION_CAUSE)
    models.update(stale_cause=MentalModel.StaleCause.EVIDENCE_ERASED)
    for key, block_id in {(block.revision.model_id, block.public_id) for block in hidden}:
        fields = {"model_id": key, "block_id": block_id, "cause": Review.Cause.SOURCE_ERASED}
        if not Review.objects.filter(outcome="", **fields).exists():
            open_review(Review(kind=Review.Kind.FLAG, **fields))


def _redact_reviews(model: MentalModel, block_ids: set[str]) -> None:
    """Blank the notes of the reviews of these blocks, since a note may repeat its block.

    An open review of a block that stays on the page keeps its note, which is about the text that stays.
    """
    reviews = model.reviews.filter(block_id__in=block_ids)
    reviews = reviews.exclude(outcome="", block_id__in=[block.public_id for block in model.blocks()])
    close_reviews(reviews.filter(kind=Review.Kind.CHALLENGE, outcome=""), "withdrawn")
    reviews.update(note="")


def hidden_block(model: MentalModel, block_id: str) -> Block | None:
    """The newest published version of a block that waits for its review."""
    return (
        _hidden_versions(model, block_id).exclude(revision__number=None).order_by("-revision__number").first()
    )


@needs_lock
def show_block(model: MentalModel, block_id: str, author: str) -> None:
    """Put a hidden block back in the page's history, and on the page after the block that it followed."""
    block, before = hidden_block(model, block_id), blocks_of(model.revision)
    _hidden_versions(model, block_id).update(is_hidden=False)
    if block is None or any(shown.public_id == block_id for shown in before):
        return
    old_blocks = blocks_of(Revision.objects.get(pk=block.revision_id))
    old_position = [shown.public_id for shown in old_blocks].index(block_id)
    above = {shown.public_id for shown in old_blocks[:old_position]}
    position = max((number for number, shown in enumerate(before, 1) if shown.public_id in above), default=0)
    publish(
        model,
        tidy_blocks([*before[:position], old_blocks[old_position], *before[position:]], before),
        "kept after an erasure",
        author,
    )
    queue_refresh(model, "a block came back")
    withdrawn = model.reviews.filter(block_id=block_id, kind=Review.Kind.CHALLENGE, outcome="withdrawn")
    if challengers := set(withdrawn.values_list("fact", flat=True)):  # they may challenge it again
        staleness.offer_again(model, challengers)
        queue_model_check(model.bank)


@needs_lock
def erase_from_history(model: MentalModel, block_id: str) -> None:
    """Delete every version of a block but the one that the page shows now."""
    versions = Block.with_hidden.filter(revision__model=model, public_id=block_id)
    versions.exclude(revision=model.revision, is_hidden=False).delete()


def _hidden_versions(model: MentalModel, block_id: str) -> QuerySet[Block]:
    return Block.with_hidden.filter(revision__model=model, public_id=block_id, is_hidden=True)


def _hide(blocks: list[Block], erased: Sequence[int]) -> None:
    """Hide these blocks. Each keeps the tags of its erased facts, since it stays as private as they were."""
    erased_tags = defaultdict(set)
    citations = Citation.objects.filter(among(erased, "fact"), block__in=blocks)
    for key, tags in citations.values_list("block", "fact__tags"):
        erased_tags[key].add(tuple(tags))
    for block in blocks:
        block.is_hidden = True
        block.erased_tags = sorted(map(list, erased_tags[block.pk] | set(map(tuple, block.erased_tags))))
    Block.with_hidden.bulk_update(blocks, ["is_hidden", "erased_tags"], batch_size=500)
