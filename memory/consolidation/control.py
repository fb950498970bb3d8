"""Start, recover and clear consolidation."""

from django.db.models import Exists, OuterRef, QuerySet

from banks.errors import Refusal
from banks.lock import writing
from banks.models import Bank, Operation
from memory import index, lifecycle
from memory.consolidation import propagation, supersession
from memory.consolidation.beliefs import supporting_evidence
from memory.models import Evidence, Fact, Memory, Observation, Ruling

CLEAR_BATCH_SIZE = 500  # in one hold of the bank's lock


def trigger(bank: Bank) -> tuple[Operation, bool]:
    """Queue a run, with the facts that came while observations were off. Also tells if one was waiting."""
    with writing(bank):
        if bank.config.enable_observations:
            placed = supporting_evidence().filter(fact=OuterRef("pk"))
            unplaced = Fact.objects.valid().filter(~Exists(placed), bank=bank, is_lasting=True)
            lifecycle.mark_unconsolidated(unplaced)
        waiting = Operation.objects.filter(bank=bank, lane=lifecycle.CONSOLIDATION, status="pending").exists()
        return lifecycle.queue_consolidation(bank), waiting


def recover(bank: Bank) -> int:
    """Try again the facts that an LLM could not judge, and those that a failed run left waiting."""
    with writing(bank):
        lifecycle.mark_unconsolidated(Fact.objects.filter(bank=bank, consolidation_failed_at__isnull=False))
        if count := lifecycle.unconsolidated(bank).count():
            lifecycle.queue_consolidation(bank)
        return count


def clear_observations(bank: Bank) -> int:
    """Delete a bank's observations. Their facts wait for the next run, which this does not start."""
    keys = list(Observation.objects.filter(bank=bank).order_by("pk").values_list("pk", flat=True))
    count = 0
    for start in range(0, len(keys), CLEAR_BATCH_SIZE):
        with writing(bank) as change:
            batch = Observation.objects.filter(pk__in=keys[start : start + CLEAR_BATCH_SIZE])
            count += _clear(bank, batch, change)
    return count


def rebuild_observations_of(fact: Memory) -> int:
    if not fact.is_fact:
        raise Refusal("Only a fact has observations that rest on it.")
    with writing(fact.bank) as change:
        keys = supporting_evidence().filter(fact=fact).values("belief")
        count = _clear(fact.bank, Observation.objects.filter(pk__in=keys), change)
        lifecycle.queue_next_work(fact.bank)
    return count


def _clear(bank: Bank, observations: QuerySet[Memory], change: int) -> int:
    """Delete observations, except those that a person ruled on, and mark their facts as waiting."""
    ruled = set(Ruling.objects.filter(bank=bank, undone_at=None).values_list("memory", flat=True))
    ruled |= supersession.settled_by_people(bank)
    keys = set(observations.filter(profile_of=None).values_list("pk", flat=True)) - ruled
    evidence = Evidence.objects.filter(index.among(keys, "belief"), supports=True)
    facts = list(evidence.values_list("fact", flat=True))
    propagation.delete_and_update(bank, keys, change)
    lifecycle.mark_unconsolidated(Memory.objects.filter(index.among(facts)))
    return len(keys)
