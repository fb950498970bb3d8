"""Compare new facts with pinned blocks. Contrary evidence raises a challenge; it never overwrites."""

from django.db.models import Q

from banks.lock import writing
from knowledge.models import MentalModel, Review
from knowledge.pages.events import open_review
from knowledge.pages.restatements import with_restatements
from knowledge.pages.revisions import NewBlock, blocks_of, facts_stated
from knowledge.refresh.triggers import scope_of
from knowledge.reviews import engines
from knowledge.reviews.claims import (
    FACTS_PER_CLAIM,
    Dispute,
    are_about_other_terms,
    claims_of,
    line_at,
    possible_disputes,
)
from knowledge.reviews.editions import changes_at_source, disputes_over
from memory import index
from memory.consolidation.origins import CHANGE_WORDS
from memory.models import Evidence, Fact, Memory
from memory.models.memories import HAS_ONLY_DAY_ADDED
from memory.text.layout import Layout
from memory.text.terms import normalised_words


def challenge_contradicted(model: MentalModel, clock: int) -> bool:
    """Open a challenge for each new fact against a pinned block. False if an edit came in between."""
    pinned = [block for block in blocks_of(model.revision) if block.is_pinned]
    new_facts = Fact.objects.valid().filter(
        scope_of(model).tags(),
        bank=model.bank,
        changed__gt=model.vetted,
        valid_until=None,
        is_overruled=False,
    )
    excluded = model.exclusions.exclude(fact=None).values_list("fact", flat=True)
    settled = with_restatements({*facts_stated(pinned), *excluded})
    changes = list(changes_at_source(pinned))
    new_facts = new_facts.exclude(pk__in=settled)
    unmet = set(new_facts.filter(pk__in=[fact.pk for change in changes for fact in change.new]))
    disputes = list(disputes_over([change for change in changes if not change.new or unmet & {*change.new}]))
    new_facts = new_facts.filter(is_lasting=True).exclude(pk__in=[fact.pk for fact in unmet])
    if new_facts.exists():
        claims, vectors = claims_of(pinned)
        keys = {
            key for vector in vectors for key in index.nearest(new_facts, vector, FACTS_PER_CLAIM, exact=True)
        }
        near = new_facts.filter(pk__in=keys).select_related("chunk__part__document")
        possible = filter(_may_share_subject, possible_disputes(claims, vectors, list(near)))
        disputes += engines.confirm_disputes(model.bank, list(filter(_is_newer, possible)))
    with writing(model.bank):
        if not MentalModel.objects.filter(pk=model.pk, revision=model.revision_id).update(vetted=clock):
            return False
        for dispute in disputes:
            _open_challenge(model, dispute)
    return True


def contradicting(blocks: list[NewBlock], memories: list[Memory]) -> list[Memory]:
    """The memories that contradict these blocks. The local engine judges, so this costs no LLM call."""
    possible = possible_disputes(*claims_of(blocks), memories) if blocks and memories else []
    return [one.memory for one in possible if _may_share_subject(one) and engines.is_contradiction(one)]


def _may_share_subject(dispute: Dispute) -> bool:
    """A sentence such as "The default is 5." takes its subject from where it stands, which no judge sees."""
    claim, memory = dispute.claim, dispute.memory
    evidence = Evidence.objects.filter(belief=memory, supports=True).values("fact")
    fact = memory if memory.is_fact else Fact.objects.valid().filter(pk__in=evidence).last()
    if fact is None or claim.layout.kind == "row":
        return True
    if are_about_other_terms(line_at(claim.block.text, claim.start), line_at(fact.source.text, fact.start)):
        return False
    if fact.speaker or CHANGE_WORDS.search(fact.quote):
        return True
    # An author who says both in one text means two things. What a new edition rewrites is found by its place.
    is_same_text = Q(chunk__part=fact.source.part_id) | Q(chunk__part__is_retired=True)
    own = Fact.objects.filter(is_same_text, pk__in=facts_stated([claim.block]))
    words = f" {' '.join(normalised_words(claim.layout.statement))} "
    return not any(
        words in f" {' '.join(normalised_words(Layout.of(other).statement))} "
        for other in own.filter(chunk__part__document=fact.source.part.document_id).only("text", "layout")
    )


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
