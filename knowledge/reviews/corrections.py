"""Challenge the pinned blocks that rest on a memory that a curator has corrected or rejected."""

import re
from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q, QuerySet

from banks.lock import writing
from banks.models import Bank
from knowledge.models import MentalModel, Review
from knowledge.pages.events import open_review
from knowledge.pages.revisions import NewBlock, blocks_of, facts_stated
from knowledge.reviews.claims import Dispute, nearest_claim, without
from memory.models import Evidence, Memory, Ruling
from memory.text.layout import Layout

CAUSE_BY_RULING = {Ruling.Kind.EDIT: Review.Cause.CORRECTED, Ruling.Kind.INVALIDATE: Review.Cause.REJECTED}


def rulings_in_force(bank: Bank) -> QuerySet[Ruling]:
    """The ruling that counts for each memory: its rejection, or else its last correction."""
    not_undone = Ruling.objects.filter(bank=bank, undone_at=None, kind__in=CAUSE_BY_RULING)
    is_later = Q(kind=OuterRef("kind"), pk__gt=OuterRef("pk"))
    is_stronger = Q(kind=Ruling.Kind.INVALIDATE) & ~Q(pk=OuterRef("pk"))
    return not_undone.exclude(Exists(not_undone.filter(is_later | is_stronger, memory=OuterRef("memory"))))


def challenge_overruled(model: MentalModel) -> bool:
    """Open a challenge for each pinned block and each ruling under it. False if an edit came in between."""
    reviews = list(_new_challenges(model))
    if not reviews:
        return True
    with writing(model.bank):
        if not MentalModel.objects.filter(pk=model.pk, revision=model.revision_id).exists():
            return False
        in_force = set(rulings_in_force(model.bank).filter(memory__in=[review.fact_id for review in reviews]))
        for review in reviews:
            if review.ruling in in_force:
                open_review(review)
    return True


def _new_challenges(model: MentalModel) -> Iterator[Review]:
    pinned = [block for block in blocks_of(model.revision) if block.is_pinned]
    facts = facts_stated(pinned)
    links = Evidence.objects.filter(fact__in=facts, supports=True, belief__type=Memory.Type.OBSERVATION)
    links = links.filter(belief__profile_of=None, belief__is_pattern=False)
    fact_beliefs = {*links.values_list("fact", "belief")}
    fact_beliefs |= {(fact, belief) for block in pinned for fact, belief in block.cites if belief}
    in_force = rulings_in_force(model.bank).filter(memory__in=facts | {belief for _, belief in fact_beliefs})
    rulings = {ruling.memory_id: ruling for ruling in in_force.select_related("memory")}
    if not rulings:
        return
    raised = set(model.reviews.exclude(outcome="withdrawn").values_list("block_id", "ruling"))
    for block in pinned:
        block_facts = facts_stated([block])
        # A ruling on an observation speaks for the facts beneath it.
        ruled = {(fact, belief) for fact, belief in fact_beliefs if fact in block_facts and belief in rulings}
        keys = {belief for _, belief in ruled} | (block_facts - {fact for fact, _ in ruled})
        for ruling in (rulings[key] for key in sorted(keys & rulings.keys())):
            text = None if (block.public_id, ruling.pk) in raised else _suggestion(block, ruling)
            if text is not None:
                yield Review(
                    model=model,
                    kind=Review.Kind.CHALLENGE,
                    cause=CAUSE_BY_RULING[Ruling.Kind(ruling.kind)],
                    block_id=block.public_id,
                    fact=ruling.memory,
                    ruling=ruling,
                    note=text,
                )


def _suggestion(block: NewBlock, ruling: Ruling) -> str | None:
    """The block with its sentence corrected, or cut if it was rejected. None if it follows the correction."""
    new = Layout.of(ruling.memory).statement
    if ruling.kind == Ruling.Kind.INVALIDATE:
        claim = nearest_claim(block, new)
        return without(block.text, claim.start, claim.end) if claim else block.text
    edits = ruling.memory.rulings.filter(kind=Ruling.Kind.EDIT, undone_at=None).order_by("pk")
    versions = [
        Memory(text=edit.before["text"], layout=edit.before["layout"]) for edit in edits if edit.before
    ]
    earlier = [Layout.of(version).statement for version in versions]
    claim = nearest_claim(block, earlier[0] if earlier else new)
    block_words, new_words = _words(claim.layout.statement if claim else block.text), _words(new)
    # It is behind if it lacks a word that a correction brought, or keeps one that a correction dropped.
    if earlier and not any(
        (new_words - old_words) - block_words or (old_words - new_words) & block_words
        for old_words in map(_words, earlier)
    ):
        return None
    return Dispute(claim, ruling.memory).suggestion if claim else block.text


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
