"""Consolidation: bring the observations up to date with the facts that have changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate, groupby
from typing import TypeVar

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from banks import operations
from banks.banks import writing
from banks.models import Bank, Operation
from memory import lifecycle
from memory.consolidation import cases, engines, linking, pasted_memories, propagation
from memory.consolidation.engines.contract import Case, Verdict
from memory.consolidation.verdicts import Applying
from memory.lifecycle.signals import memories_changed
from memory.models import Evidence, Link, Memory

Item = TypeVar("Item")

# The work of one hold of the bank's lock, in new observations. Writers get their turn between two holds.
WORK_AT_ONCE = 100
WORK_OF_A_CHANGE = 10  # to join, oppose or follow an observation takes that many times the queries


def consolidate(operation: Operation) -> bool:
    bank = operation.bank
    waiting = lifecycle.unconsolidated(bank)
    operations.report(operation, total=operation.done + waiting.count())
    size = engines.facts_per_batch()
    has_more = False
    while not has_more and (keys := list(waiting.order_by("pk").values_list("pk", flat=True)[:size])):
        _consolidate_batch(operation, keys)
        done = operation.done + len(keys)
        operations.report(operation, done=done, total=max(done, operation.total))
        has_more = operations.turn_is_over(operation)
    with writing(bank):
        memories_changed.send(Memory, bank=bank)
    return has_more


def _consolidate_batch(operation: Operation, keys: list[int]) -> None:
    bank = operation.bank
    facts = Memory.objects.filter(pk__in=keys).select_related("chunk__part").order_by("pk")
    echoed = pasted_memories.among(list(facts))
    # First, so that what was withdrawn does not wait for an LLM.
    backs = Exists(Evidence.objects.filter(fact=OuterRef("pk")))
    followed = facts.filter(backs | Q(is_overruled=True) | Q(pk__in=echoed)).values_list("pk", flat=True)
    for part in _parts(dict.fromkeys(followed, WORK_OF_A_CHANGE)):
        with _locked(operation) as change:
            lifecycle.retire(Memory.objects.filter(pk__in=set(echoed) & set(part)), change)
            propagation.follow_facts(bank, list(facts.filter(pk__in=part)), change)
    batch = sorted(facts.all(), key=cases.time_of)
    verdicts: dict[Memory, dict[cases.Tags, Verdict]] = {fact: {} for fact in batch}
    for tags, its in cases.gather(bank, batch).items():
        judged = _judge(bank, tags, list(its.values()))
        for fact, case in its.items():
            verdicts[fact][tags] = judged[case.subject]
    _apply(operation, verdicts, linking.semantic_links(bank, batch))


def _judge(bank: Bank, tags: cases.Tags, its: list[Case]) -> dict[Memory, Verdict]:
    """What needs no engine is decided first. What turns out to be a series has its gaps closed last."""
    verdicts = {case.subject: Verdict(case.subject) for case in its} | (
        known := cases.repeats(bank, tags, its)
    )
    rest = [case for case in its if case.subject not in known]
    verdicts |= {verdict.subject: verdict for verdict in engines.judge(bank, rest)}
    for second in engines.judge(bank, cases.gaps(verdicts, rest)):
        first = verdicts[second.subject]
        first.contradicts += second.contradicts
        first.contradicts_in_part += second.contradicts_in_part
        first.has_failed |= second.has_failed
        if second.same and first.same and not (first.wording or second.wording):
            first.same = second.same  # of two equal statements, the one that it follows
    return verdicts


def _apply(operation: Operation, verdicts: dict[Memory, dict[cases.Tags, Verdict]], near: list[Link]) -> None:
    """Write the verdicts on each fact, a part at a time. If another writer comes between, the rest wait."""
    named = [each for its in verdicts.values() for verdict in its.values() for each in _named_by(verdict)]
    read = dict(sorted(((it.pk, it.changed) for it in (*named, *verdicts)), reverse=True))  # as first read
    watched, merged_into = set(read), dict[int, int]()
    for part in _parts({fact: sum(map(_work_of, its.values())) for fact, its in verdicts.items()}):
        with _locked(operation) as change:
            if _versions(watched) != read:
                return
            facts = Memory.objects.filter(pk__in=[fact.pk for fact in part])
            facts.update(consolidated_at=timezone.now(), consolidation_failed_at=None)
            scopes = dict.fromkeys(tags for fact in part for tags in verdicts[fact])
            applied = {tags: Applying(operation.bank, list(tags), change, merged_into) for tags in scopes}
            for tags, applying in applied.items():
                applying.apply([verdicts[fact][tags] for fact in part if tags in verdicts[fact]])
            linking.save([link for link in near if link.source in part])
            if any(each.shaken for each in applied.values()):
                return  # a summary has lost a part, and is no longer what the engine read
            read = _versions(watched)


@contextmanager
def _locked(operation: Operation) -> Iterator[int]:
    """Take the bank's lock, unless the operation has been cancelled."""
    operations.report(operation)
    with writing(operation.bank) as change:
        yield change


def _parts(work: dict[Item, int]) -> Iterator[list[Item]]:
    """The items in their order, cut into what one hold of the lock may do."""
    totals = dict(zip(work, accumulate(work.values()), strict=True))
    return (list(part) for _, part in groupby(work, lambda item: max(totals[item] - 1, 0) // WORK_AT_ONCE))


def _work_of(verdict: Verdict) -> int:
    return WORK_OF_A_CHANGE if len(_named_by(verdict)) > 1 else 1


def _named_by(verdict: Verdict) -> list[Memory]:
    return [verdict.subject, *verdict.same, *verdict.contradicts, *verdict.contradicts_in_part]


def _versions(keys: set[int]) -> dict[int, int]:
    return dict(Memory.objects.filter(pk__in=keys).values_list("pk", "changed"))
