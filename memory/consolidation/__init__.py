"""Consolidation: bring the observations up to date with the facts that have changed."""

import time

from django.utils import timezone

from banks import llm, operations
from banks.banks import writing
from banks.models import Bank, Operation
from memory import lifecycle
from memory.consolidation import cases, echoes, flow, links
from memory.consolidation.verdicts import Applying
from memory.engines.contract.consolidate import Case, Verdict
from memory.engines.llm import consolidate as with_llm
from memory.engines.local import consolidate as local
from memory.models import Memory
from memory.signals import memories_changed

FACTS_AT_ONCE = 100
FACTS_AT_ONCE_WITH_LLM = 16  # what a failed call can waste
TURN_SECONDS = 20  # then a worker lets other banks have a turn


@operations.handles(lifecycle.CONSOLIDATION)
def consolidate(operation: Operation) -> bool:
    bank = operation.bank
    waiting = lifecycle.unconsolidated(bank)
    operations.report(operation, total=operation.done + waiting.count())
    size = FACTS_AT_ONCE_WITH_LLM if llm.is_configured() else FACTS_AT_ONCE
    deadline = time.monotonic() + TURN_SECONDS
    has_more = False
    while not has_more and (keys := list(waiting.order_by("pk").values_list("pk", flat=True)[:size])):
        _consolidate_batch(bank, keys)
        done = operation.done + len(keys)
        operations.report(operation, done=done, total=max(done, operation.total))
        has_more = time.monotonic() > deadline
    with writing(bank):
        memories_changed.send(Memory, bank=bank, erased=())
    return has_more


def _consolidate_batch(bank: Bank, keys: list[int]) -> None:
    facts = Memory.objects.filter(pk__in=keys).select_related("chunk__part").order_by("pk")
    batch = list(facts)
    if (echoed := echoes.among(batch)) or flow.resting_on(keys):
        with writing(bank) as change:  # first, so that what was withdrawn does not wait for an LLM
            lifecycle.retire(Memory.objects.filter(pk__in=echoed), change)
            flow.follow_facts(bank, list(facts.all()), change)
            batch = list(facts.all())
    by_scope = cases.gather(bank, batch)
    verdicts = {tags: _judge(bank, tags, its) for tags, its in by_scope.items()}
    nearest = links.semantic_links(bank, batch)
    read = [*batch, *(each for its in verdicts.values() for verdict in its for each in _named_by(verdict))]
    with writing(bank) as change:
        if _have_changed(read):
            return  # they still wait, and are read again
        facts.update(consolidated_at=timezone.now(), consolidation_failed_at=None)
        for tags, its in verdicts.items():
            Applying(bank, list(tags), change).apply(its)
        links.save(nearest)


def _judge(bank: Bank, tags: cases.Tags, its: list[Case]) -> list[Verdict]:
    """What needs no engine is decided first."""
    verdicts = cases.repeats(bank, tags, its)
    rest = [case for case in its if case.subject not in verdicts]
    judged = with_llm.consolidate(bank, rest) if llm.is_configured() else local.consolidate(rest)
    verdicts |= {verdict.subject: verdict for verdict in judged}
    return [verdicts[case.subject] for case in its]


def _named_by(verdict: Verdict) -> list[Memory]:
    return [verdict.subject, *verdict.same, *verdict.contradicts, *verdict.contradicts_in_part]


def _have_changed(memories: list[Memory]) -> bool:
    now = dict(Memory.objects.filter(pk__in={each.pk for each in memories}).values_list("pk", "changed"))
    return any(now.get(each.pk) != each.changed for each in memories)
