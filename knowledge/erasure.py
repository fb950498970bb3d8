"""Take what rests on erased memories out of every revision, proposal and review, in the trash too."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q

from banks.models import Bank
from knowledge.models import Block, Citation, MentalModel, Review
from knowledge.refresh import queue_refresh, withdraw_proposal
from knowledge.refresh.staleness import EVIDENCE_ERASED
from knowledge.revisions import blocks_of, publish, tidied

CAUSE = "a source was erased"
SOURCE_ERASED = "A source of this pinned block was erased. Accept to erase it too, or reject to keep it."


def redact(bank: Bank, erased: Sequence[int]) -> None:
    """Call with the bank's write lock held, before the memories are deleted."""
    cited = Citation.objects.filter(Q(fact__in=erased) | Q(belief__in=erased), bank=bank)
    resting = Block.objects.filter(pk__in=list(cited.values_list("block", flat=True)))
    # Only a person may remove what a person wrote, as long as it is on the page.
    pinned_now = Block.objects.filter(
        revision=OuterRef("revision__model__revision"), public_id=OuterRef("public_id"), is_pinned=True
    )
    spared = resting.filter(Exists(pinned_now), is_pinned=True)
    for key, block_id in set(spared.values_list("revision__model", "public_id")):
        Review.objects.get_or_create(
            bank=bank, model_id=key, block_id=block_id, kind=Review.Kind.FLAG, note=SOURCE_ERASED, outcome=""
        )

    doomed = Block.objects.filter(pk__in=list(resting.exclude(pk__in=spared).values_list("pk", flat=True)))
    touched = Q(revision__blocks__in=doomed) | Q(proposal__blocks__in=doomed)
    models = list(
        MentalModel.objects.filter(touched, bank=bank).distinct().select_related("bank", "revision")
    )
    pages = {model: blocks_of(model.revision) for model in models}
    for key, block_id in set(doomed.values_list("revision__model", "public_id")):
        Review.objects.filter(model=key, block_id=block_id, kind=Review.Kind.CHALLENGE).update(note="")
    doomed.delete()
    for model, before in pages.items():
        withdraw_proposal(model)
        if (left := blocks_of(model.revision)) != before:
            publish(model, tidied(left, before), CAUSE)
        queue_refresh(model, CAUSE)
    MentalModel.objects.filter(pk__in=[each.pk for each in models]).update(stale_cause=EVIDENCE_ERASED)


def erase_block(model: MentalModel, block_id: str, author: str) -> None:
    """Remove a block from the page and from its history. Call with the bank's write lock held."""
    before = blocks_of(model.revision)
    publish(model, tidied([each for each in before if each.public_id != block_id], before), CAUSE, author)
    Block.objects.filter(revision__model=model, public_id=block_id).delete()
    model.reviews.filter(block_id=block_id, kind=Review.Kind.CHALLENGE).update(note="")
