"""Delete memories, and take their words out of the beliefs, histories and rulings that they reached.

What they reached is found through evidence and history, never by searching for the text.
"""

from dataclasses import dataclass

from django.db.models import F, Min
from django.utils import timezone

from banks.lock import needs_lock
from banks.models import Bank, StoredFile
from memory import index, lifecycle
from memory.consolidation import beliefs, patterns, propagation, supersession
from memory.consolidation.beliefs import BeliefChange, wording_of
from memory.entities.naming import forget_erased_names
from memory.lifecycle.signals import erasing_memories
from memory.models import AddedEvidence, Entity, Evidence, HistoryEntry, Memory, Mention, Ruling
from memory.support.refusals import erase_refusals
from memory.text.terms import terms_of

HISTORY_CAUSE = "evidence erased"


@dataclass
class AffectedBelief:
    """A belief that rests, or once rested, on erased facts."""

    belief: Memory
    erased_terms: set[str]  # that none of its other facts has
    other_facts: list[Memory]  # the other facts that it rests on, or once did
    first_entry: int  # the first entry of its history that may hold their words
    lost_support: bool

    def has_erased_terms(self, text: str) -> bool:
        return bool(self.erased_terms & set(terms_of(text)))


@dataclass(frozen=True)
class ErasurePlan:
    """What erasing some memories would delete and rebuild. Nothing is written yet."""

    to_delete: set[int]  # those memories, and the beliefs that go with them
    to_rebuild: dict[int, AffectedBelief]  # by the key of each belief that stays

    @classmethod
    def of(cls, keys: list[int]) -> "ErasurePlan":
        erased = set(keys)
        added = AddedEvidence.objects.filter(index.among(keys, "fact")).values_list("entry__belief")
        resting = (propagation.beliefs_resting_on(keys) | {key for [key] in added}) - erased
        support = Evidence.objects.filter(index.among(resting, "belief"), supports=True)
        supported = {belief for belief, fact in support.values_list("belief", "fact") if fact not in erased}
        touched = [_affected_belief(row, erased) for row in Memory.objects.filter(index.among(supported))]
        kept = (item for item in touched if not (_is_opinion_to_erase(item) or _is_pattern_to_erase(item)))
        staying = {item.belief.pk: item for item in kept}
        return cls(erased | (resting - staying.keys()), staying)


@needs_lock
def erase(bank: Bank, keys: list[int], change: int) -> None:
    """Delete these memories, and take their words out of all that rests on them."""
    plan = ErasurePlan.of(keys)
    to_delete, to_rebuild = plan.to_delete, plan.to_rebuild.values()
    entities = set(Mention.objects.filter(index.among(to_delete, "memory")).values_list("entity", flat=True))
    observations = {item.belief.pk: item for item in to_rebuild if item.belief.type == "observation"}
    unsupported = (item.belief for item in observations.values() if item.lost_support)
    weakened = {belief.pk for belief in unsupported if not (belief.profile_of_id or belief.is_pattern)}
    rivals = supersession.keys_in_conflicts_with(weakened) - to_delete

    patterns.queue_search(to_delete - set(keys), without=keys)
    forget_erased_names(to_delete)
    erase_refusals(bank, memories=keys)
    erasing_memories.send(Memory, bank=bank, erased=sorted(to_delete))
    # New words come first, so that nothing which follows from the deletion can copy the old ones.
    Evidence.objects.filter(index.among(weakened, "belief"), index.among(keys, "fact")).delete()
    for belief in Memory.objects.filter(index.among(weakened)).order_by("pk"):
        _rebuild(belief, observations[belief.pk], change)
    propagation.delete_and_update(bank, to_delete, change)
    propagation.update_observations(bank, {*observations, *rivals}, change, weakened=weakened)
    for affected in to_rebuild:
        _redact_history(affected)
    Entity.objects.filter(index.among(entities)).exclude(mentions__memory__chunk__isnull=False).delete()
    StoredFile.objects.filter(bank=bank, kind=StoredFile.Kind.ARCHIVE).delete()
    lifecycle.queue_next_work(bank)


def _affected_belief(belief: Memory, erased: set[int]) -> AffectedBelief:
    added = AddedEvidence.objects.filter(entry__belief=belief)
    supports = dict(belief.evidence.values_list("fact", "supports"))
    facts = Memory.objects.filter(index.among({*supports, *added.values_list("fact", flat=True)}))
    loaded = list(facts.select_related("chunk").defer("embedding"))
    gone = [fact for fact in loaded if fact.pk in erased]
    others = [fact for fact in loaded if fact.pk not in erased]
    first_entry = added.filter(fact__in=gone).aggregate(first=Min("entry"))["first"] or 0
    lost_support = any(supports.get(fact.pk, belief.is_pinned) for fact in gone)
    return AffectedBelief(belief, _terms(gone) - _terms(others), others, first_entry, lost_support)


def _terms(facts: list[Memory]) -> set[str]:
    return set(terms_of(" ".join(f"{fact.text} {fact.quote}" for fact in facts)))


def _is_opinion_to_erase(affected: AffectedBelief) -> bool:
    """Whether it is an opinion worded from the erased facts: without an LLM it cannot be reworded."""
    if affected.belief.type != Memory.Type.OPINION:
        return False
    entries = affected.belief.history.filter(pk__gte=affected.first_entry, author="")
    reworded = entries.exclude(text=F("previous_text"))
    return reworded.exists() or affected.has_erased_terms(affected.belief.text)


def _is_pattern_to_erase(affected: AffectedBelief) -> bool:
    """Whether it is a pattern, to be stated anew. A person's ruling keeps one that has no erased words."""
    if not affected.belief.is_pattern:
        return False
    is_ruled = affected.belief.rulings.filter(undone_at=None).exists()
    return not is_ruled or affected.has_erased_terms(affected.belief.text)


def _rebuild(belief: Memory, affected: AffectedBelief, change: int) -> None:
    """Reword a belief from its other facts. A person's correction stays, unless it has erased words."""
    rulings = Ruling.objects.filter(memory=belief, undone_at=None)
    corrections = rulings.filter(kind=Ruling.Kind.EDIT)
    if corrections.exists() and not affected.has_erased_terms(belief.text):
        return
    corrections.update(undone_at=timezone.now())
    belief.is_pinned = rulings.filter(kind=Ruling.Kind.PIN).exists()
    previous = belief.text
    if twin := beliefs.supporting_facts(belief).filter(text=wording_of(belief)).first():
        beliefs.reword(belief, twin, change)  # its cue and layout may have come from the erased fact
    else:
        propagation.reword_from_best_fact(belief, change)
    beliefs.record_history(BeliefChange(belief, HISTORY_CAUSE, previous))


def _redact_history(affected: AffectedBelief) -> None:
    """Blank the texts in a belief's history and rulings that may hold erased words."""
    key = affected.belief.pk
    history = HistoryEntry.objects.filter(belief=key)
    clean = {fact.text for fact in affected.other_facts}
    clean.update(history.filter(pk__lt=affected.first_entry).values_list("text", flat=True))
    clean.update(Memory.objects.filter(pk=key).values_list("text", flat=True))
    later = history.filter(pk__gte=affected.first_entry)
    for column in ("text", "previous_text"):
        later.exclude(**{f"{column}__in": clean}).update(**{column: ""})
    for ruling in Ruling.objects.filter(memory=key):
        if ruling.before.get("text") not in clean:
            ruling.before = {}
        elif ruling.before:
            ruling.before["names"] = []
        if affected.has_erased_terms(ruling.reason):
            ruling.reason = ""
        ruling.save()
