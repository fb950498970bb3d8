"""Compare new facts with pinned blocks. Contrary evidence raises a challenge; it never overwrites."""

from banks.lock import writing
from knowledge.models import MentalModel, Review
from knowledge.pages.events import open_review
from knowledge.pages.restatements import with_restatements
from knowledge.pages.revisions import NewBlock, blocks_of, facts_stated
from knowledge.refresh.triggers import scope_of
from knowledge.reviews import engines
from knowledge.reviews.claims import FACTS_PER_CLAIM, Dispute, claims_of, possible_disputes
from knowledge.reviews.editions import rewritten_at_source
from memory import index
from memory.models import Fact, Memory
from memory.models.memories import HAS_ONLY_DAY_ADDED


def challenge_contradicted(model: MentalModel, clock: int) -> bool:
    """Open a challenge for each new fact against a pinned block. False if an edit came in between."""
    pinned = [block for block in blocks_of(model.revision) if block.is_pinned]
    new_facts = Fact.objects.valid().filter(
        scope_of(model).tags(),
        bank=model.bank,
        changed__gt=model.vetted,
        valid_until=None,
        is_overruled=False,
        is_lasting=True,
    )
    disputes = []
    if new_facts.exists():
        excluded = model.exclusions.exclude(fact=None).values_list("fact", flat=True)
        new_facts = new_facts.exclude(pk__in=with_restatements({*facts_stated(pinned), *excluded}))
        claims, vectors = claims_of(pinned)
        keys = {
            key for vector in vectors for key in index.nearest(new_facts, vector, FACTS_PER_CLAIM, exact=True)
        }
        near = new_facts.filter(pk__in=keys).select_related("chunk__part__document")
        possible = possible_disputes(claims, vectors, list(near))
        disputes = engines.confirm_disputes(model.bank, list(filter(_is_newer, possible)))
        disputes += rewritten_at_source(pinned, new_facts)
    with writing(model.bank):
        if not MentalModel.objects.filter(pk=model.pk, revision=model.revision_id).update(vetted=clock):
            return False
        for dispute in disputes:
            _open_challenge(model, dispute)
    return True


def contradicting(blocks: list[NewBlock], memories: list[Memory]) -> list[Memory]:
    """The memories that contradict these blocks. The local engine judges, so this costs no LLM call."""
    possible = possible_disputes(*claims_of(blocks), memories) if blocks and memories else []
    return [dispute.memory for dispute in possible if engines.is_contradiction(dispute)]


def _is_newer(dispute: Dispute) -> bool:
    """Whether the memory is no older than the block's sources. An older one is history, however late."""
    said_at = dispute.memory.mentioned_at
    block_facts = Memory.objects.filter(pk__in=facts_stated([dispute.claim.block]))
    block_facts = block_facts.exclude(HAS_ONLY_DAY_ADDED)  # a file may be far older than its upload
    return not (said_at and block_facts.filter(mentioned_at__gt=said_at).exists())


def _open_challenge(model: MentalModel, dispute: Dispute) -> None:
    """Open a challenge, unless the same words have challenged this block before, or were erased meanwhile."""
    block_id, fact = dispute.claim.block.public_id, dispute.memory
    raised = model.reviews.filter(kind=Review.Kind.CHALLENGE, block_id=block_id).exclude(outcome="withdrawn")
    earlier = Memory.objects.filter(pk__in=with_restatements(raised.values_list("fact", flat=True)))
    if not earlier.filter(text=fact.text).exists() and Memory.objects.filter(pk=fact.pk).exists():
        kind = Review.Kind.CHALLENGE
        open_review(Review(model=model, kind=kind, block_id=block_id, fact=fact, note=dispute.suggestion))
