"""In the background, let facts that have changed raise or lower the confidence of opinions."""

from typing import Any

from django.db.models import Max, Q, QuerySet

from banks import operations
from banks.lock import latest_change, writing
from banks.models import Bank, Operation
from knowledge.models.opinions import Outlook
from knowledge.opinions import records
from knowledge.opinions.engines import Grounds, Weighing, Wording, fact_weigher, supported_wording
from memory import index
from memory.inference import embed, entail
from memory.models import Memory, Ruling
from memory.models.memories import REASONS_LABEL

KIND = "weigh_opinions"
MIN_FACT_COSINE = 0.3  # with the opinion, for a fact to be shown to the LLM
MAX_NEW_FACTS = 20
MIN_REWORDING_COSINE = 0.6  # of a judgement and its rewording
MIN_CONTRADICTION_CHANCE = 0.8


def mark_for_recount(erased: list[int], **_: Any) -> None:
    """Mark the opinions that rest on these facts. An erased fact leaves no changed row to find them by."""
    Outlook.objects.filter(opinion__evidence__fact__in=erased).update(must_recount=True)


def queue_weighing(bank: Bank, **_: Any) -> None:
    if _due_for_weighing(bank).exists():
        operations.enqueue(bank, KIND, lane=KIND)


def _due_for_weighing(bank: Bank) -> QuerySet[Outlook]:
    outlooks = Outlook.objects.filter(bank=bank).exclude(opinion__state=Memory.State.INVALIDATED)
    others = Memory.objects.filter(bank=bank).exclude(type=Memory.Type.OPINION)
    return outlooks.filter(
        Q(must_recount=True) | Q(seen__lt=others.aggregate(last=Max("changed"))["last"] or 0)
    )


def weigh_opinions(operation: Operation) -> bool:
    """Weigh each opinion that is due. Returns whether the operation should run again."""
    for key in list(_due_for_weighing(operation.bank).order_by("seen").values_list("pk", flat=True)):
        if not _weigh_opinion(operation.bank, key) or (fact_weigher() and operations.turn_is_over(operation)):
            return True
        operations.report(operation, done=operation.done + 1)
    return False


def _weigh_opinion(bank: Bank, key: int) -> bool:
    """Add the new facts for and against one opinion. False if what it read changed before it could write."""
    seen = latest_change(bank)  # read first: what commits while the model reads is weighed next time
    stored = Outlook.objects.filter(pk=key).exclude(opinion__state=Memory.State.INVALIDATED)
    outlook = stored.select_related("bank", "opinion").first()
    if outlook is None:
        return True
    opinion, weigh = outlook.opinion, fact_weigher()
    facts = _new_facts(outlook) if weigh else []
    objections = records.live_evidence(outlook, supports=False)
    weighing = weigh(bank, opinion.text, objections, facts) if weigh and facts else Weighing()
    reworded = _checked_rewording(outlook, weighing, [*objections, *facts])
    with writing(bank) as change:
        versions = {memory.pk: memory.changed for memory in [opinion, *facts]}
        if dict(Memory.objects.filter(pk__in=versions).values_list("pk", "changed")) != versions:
            return False
        records.update_opinion(outlook, weighing.supports, reworded, change)
        # With no LLM nothing new was read, and it is still to be weighed when there is one.
        stored.update(must_recount=False, seen=seen if weigh else outlook.seen)
    return True


def _new_facts(outlook: Outlook) -> list[Memory]:
    """The facts nearest to an opinion, among those that changed since it was last weighed."""
    opinion = outlook.opinion
    corrected = Ruling.objects.filter(bank=outlook.bank, kind=Ruling.Kind.EDIT).values("memory")
    counted = opinion.evidence.exclude(fact__in=corrected).values("fact")
    facts = records.scope_of(outlook).memories().filter(changed__gt=outlook.seen).exclude(pk__in=counted)
    near = index.nearest(facts, opinion.embedding, MAX_NEW_FACTS, exact=True)
    keys = [key for key, cosine in near.items() if cosine >= MIN_FACT_COSINE]
    return list(Memory.objects.filter(pk__in=keys).with_source().order_by("pk"))


def _checked_rewording(outlook: Outlook, weighing: Weighing, shown: list[Memory]) -> Memory | None:
    """The opinion in the LLM's new words, or None if those invent, stray, or reverse the judgement."""
    opinion = outlook.opinion
    old = records.judgement_of(opinion)
    new = weighing.reworded.partition(REASONS_LABEL)[0]  # the LLM saw the reasons, and may repeat them
    if not new or new == old:
        return None
    grounds = Grounds([*records.live_evidence(outlook, supports=False), *weighing.supports], opinion, shown)
    if not (wording := supported_wording(outlook.bank, Wording(new), grounds)):
        return None
    new = wording.judgement
    old_vector, new_vector = embed([old, new])
    if (
        old_vector @ new_vector < MIN_REWORDING_COSINE
        or entail([(new, old)])[0][1] >= MIN_CONTRADICTION_CHANCE
    ):
        return None
    return records.prepare_opinion(new, opinion.reasons, opinion.cue)
