"""Start, recover and clear consolidation."""

from django.db.models import Exists, OuterRef, QuerySet

from banks.banks import writing
from banks.errors import Refusal
from banks.models import Bank, Operation
from memory import index, lifecycle
from memory.consolidation import propagation
from memory.consolidation.beliefs import placements
from memory.models import Conflict, Evidence, Fact, Memory, Observation, Ruling

CLEARED_AT_ONCE = 500  # in one hold of the bank's lock


def trigger(bank: Bank) -> tuple[Operation, bool]:
    """Also takes up facts that came while observations were off. Tells whether a run was already waiting."""
    with writing(bank):
        if bank.config.enable_observations:
            placed = placements().filter(fact=OuterRef("pk"))
            lifecycle.reconsider(Fact.objects.valid().filter(~Exists(placed), bank=bank, is_lasting=True))
        waiting = Operation.objects.filter(bank=bank, lane=lifecycle.CONSOLIDATION, status="pending").exists()
        return lifecycle.queue_consolidation(bank), waiting


def recover(bank: Bank) -> int:
    """Try again the facts that an LLM could not judge, and those that a failed run left waiting."""
    with writing(bank):
        lifecycle.reconsider(Fact.objects.filter(bank=bank, consolidation_failed_at__isnull=False))
        if count := lifecycle.unconsolidated(bank).count():
            lifecycle.queue_consolidation(bank)
        return count


def clear_observations(bank: Bank) -> int:
    """Their facts wait for the next consolidation, which this does not start."""
    keys = list(Observation.objects.filter(bank=bank).order_by("pk").values_list("pk", flat=True))
    count = 0
    for start in range(0, len(keys), CLEARED_AT_ONCE):
        with writing(bank) as change:
            part = Observation.objects.filter(pk__in=keys[start : start + CLEARED_AT_ONCE])
            count += _clear(bank, part, change)
    return count


def rebuild_observations_of(fact: Memory) -> int:
    if not fact.is_fact:
        raise Refusal("Only a fact has observations that rest on it.")
    with writing(fact.bank) as change:
        count = _clear(
            fact.bank,
            Observation.objects.filter(pk__in=placements().filter(fact=fact).values("belief")),
            change,
        )
        lifecycle.announce(fact.bank)
    return count


def _clear(bank: Bank, observations: QuerySet[Memory], change: int) -> int:
    """What a person ruled on stays."""
    ruled = set(Ruling.objects.filter(bank=bank, undone_at=None).values_list("memory", flat=True))
    ruled.update(
        *Conflict.objects.filter(bank=bank).exclude(settled_by="").values_list("standing", "contrary")
    )
    keys = set(observations.filter(profile_of=None).values_list("pk", flat=True)) - ruled
    evidence = Evidence.objects.filter(index.among(keys, "belief"), supports=True)
    facts = list(evidence.values_list("fact", flat=True))
    propagation.delete(bank, keys, change)
    lifecycle.reconsider(Memory.objects.filter(index.among(facts)))
    return len(keys)
