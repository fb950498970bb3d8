"""Consolidation: bring the observations up to date with the facts that have changed."""

import time

from django.utils import timezone

from banks import operations
from banks.banks import writing
from banks.models import Bank, Operation
from memory import lifecycle
from memory.consolidation import beliefs, cases
from memory.engines.local import consolidate as local
from memory.models import Memory
from memory.signals import memories_changed

FACTS_AT_ONCE = 100
TURN_SECONDS = 20  # then a worker lets other banks have a turn


@operations.handles(lifecycle.CONSOLIDATION)
def consolidate(operation: Operation) -> bool:
    bank = operation.bank
    waiting = lifecycle.unconsolidated(bank)
    operations.report(operation, total=operation.done + waiting.count())
    deadline = time.monotonic() + TURN_SECONDS
    has_more = False
    while not has_more and (
        facts := list(waiting.select_related("chunk__part").order_by("pk")[:FACTS_AT_ONCE])
    ):
        _consolidate_batch(bank, facts)
        operations.report(operation, done=operation.done + len(facts))
        has_more = time.monotonic() > deadline
    with writing(bank):
        memories_changed.send(Memory, bank=bank, erased=())
    return has_more


def _consolidate_batch(bank: Bank, facts: list[Memory]) -> None:
    by_scope = cases.gather(bank, facts)
    verdicts = {tags: local.consolidate(its) for tags, its in by_scope.items()}
    links = cases.semantic_links(bank, facts)
    with writing(bank) as change:
        read = [*facts, *(each for its in by_scope.values() for case in its for each in case.neighbours)]
        if _have_changed(read):
            return  # they still wait, and are read again
        touched = beliefs.withdraw_misplaced_evidence(facts)
        for tags, its in verdicts.items():
            beliefs.apply(bank, list(tags), its, change)
        beliefs.settle(touched, change)
        cases.save_links(links)
        Memory.objects.filter(pk__in=[fact.pk for fact in facts]).update(consolidated_at=timezone.now())


def _have_changed(memories: list[Memory]) -> bool:
    read = {memory.pk: memory.changed for memory in memories}
    return dict(Memory.objects.filter(pk__in=read).values_list("pk", "changed")) != read
