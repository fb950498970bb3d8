"""The consolidation operation: judge the waiting facts, a batch at a time, and apply the verdicts."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, chain, groupby
from typing import TypeVar

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from banks import operations
from banks.lock import writing
from banks.models import Bank, Operation
from memory import lifecycle
from memory.consolidation import cases, engines, linking, pasted_memories, patterns, profiles, propagation
from memory.consolidation.claiming import claim_batch
from memory.consolidation.counting import counting
from memory.consolidation.engines.contract import Case, Pattern, Verdict
from memory.consolidation.supersession import last_true_at
from memory.consolidation.verdicts import VerdictWriter
from memory.lifecycle.signals import memories_changed
from memory.models import Evidence, Link, Memory

Item = TypeVar("Item")
VerdictsByFact = dict[Memory, dict[cases.Tags, Verdict]]

# The work of one hold of the bank's lock, in new observations. Writers get their turn between two holds.
MAX_WORK_PER_LOCK = 100
WORK_PER_CHANGE = 10  # to merge, contradict or update an observation takes that many times the queries


def consolidate(operation: Operation) -> bool:
    """Consolidate a bank's waiting facts for one turn. Returns whether more may be left."""
    bank = operation.bank
    operations.report(operation, total=operation.done + lifecycle.unconsolidated(bank).count())
    has_more = False
    while True:
        with _locked(operation):
            if has_more or not (keys := claim_batch(operation)):
                memories_changed.send(Memory, bank=bank)
                break
        _consolidate_batch(operation, keys)
        done = operation.done + len(keys)
        operations.report(operation, done=done, total=max(done, operation.total))
        has_more = operations.turn_is_over(operation)
    if not has_more and operation.done < operation.total:  # other operations had the rest
        operations.report(operation, total=operation.done)
    return has_more or (engines.can_write() and _write_profiles(operation))


def _consolidate_batch(operation: Operation, keys: list[int]) -> None:
    bank = operation.bank
    facts = Memory.objects.filter(pk__in=keys).select_related("chunk__part").order_by("pk")
    pasted = pasted_memories.pasted_facts(list(facts))
    # First, so that what was withdrawn does not wait for an LLM.
    is_evidence = Exists(Evidence.objects.filter(fact=OuterRef("pk")))
    changed = facts.filter(is_evidence | Q(is_overruled=True) | Q(pk__in=pasted)).values_list("pk", flat=True)
    for part in _split_by_work(dict.fromkeys(changed, WORK_PER_CHANGE)):
        with _locked(operation) as change:
            lifecycle.retire(Memory.objects.filter(pk__in=set(pasted) & set(part)), change)
            propagation.after_facts_changed(bank, list(facts.filter(pk__in=part)), change)
    batch = sorted(facts.all(), key=last_true_at)
    verdicts: VerdictsByFact = {fact: {} for fact in batch}
    scopes = cases.cases_by_scope(bank, batch)
    judging = [partial(_judge, bank, tags, list(scopes[tags].values())) for tags in scopes]
    for tags, judged in zip(scopes, engines.run_all([*judging]), strict=True):
        for fact, case in scopes[tags].items():
            verdicts[fact][tags] = judged[case.subject]
    if engines.can_write():  # before the facts count as done, so that a failure cannot lose their patterns
        _learn_patterns(operation, {tags: list(scopes[tags]) for tags in scopes})
    _apply(operation, verdicts, linking.semantic_links(bank, batch))


def _learn_patterns(operation: Operation, facts: dict[cases.Tags, list[Memory]]) -> None:
    bank = operation.bank

    def find(tags: cases.Tags) -> list[Pattern]:
        return engines.find_patterns(bank, patterns.cases_for(bank, tags, facts[tags]))

    for tags, found in zip(facts, engines.run_all([partial(find, tags) for tags in facts]), strict=True):
        for proposed in found:
            with _locked(operation) as change:
                if pattern := patterns.store(bank, tags, proposed, change):
                    propagation.update_observations(bank, {pattern.pk}, change)


def _write_profiles(operation: Operation) -> bool:
    """Have the engine word the profiles that have changed, for one turn. Returns whether more may be left."""
    bank = operation.bank
    while batch := profiles.waiting_for_words(bank):
        tasks = [partial(engines.write_profile, bank, one.name, one.observations) for one in batch]
        for unwritten, sentences in zip(batch, engines.run_all([*tasks]), strict=True):
            with _locked(operation) as change:
                profiles.save_words(unwritten, sentences, change)
        if operations.turn_is_over(operation):
            return True
    return False


def _judge(bank: Bank, tags: cases.Tags, batch: list[Case]) -> dict[Memory, Verdict]:
    """A verdict for each subject: on repeats first, then by the engine, then on the gaps left in a series."""
    known = cases.verdicts_on_repeats(bank, tags, batch)
    verdicts = {case.subject: Verdict(case.subject) for case in batch} | known
    rest = [case for case in batch if case.subject not in known]
    verdicts |= {verdict.subject: verdict for verdict in engines.judge(bank, rest)}
    for second in engines.judge(bank, cases.uncompared_in_series(verdicts, rest)):
        first = verdicts[second.subject]
        first.contradicts += second.contradicts
        first.contradicts_in_part += second.contradicts_in_part
        first.may_contradict += second.may_contradict
        first.has_failed |= second.has_failed
        if second.same and first.same and not (first.wording or second.wording):
            first.same = second.same  # of two equal statements, the one that it follows
    return verdicts


def _apply(operation: Operation, verdicts: VerdictsByFact, links: list[Link]) -> None:
    """Write the verdicts on each fact, a part at a time. If another writer comes between, the rest wait."""
    every_verdict = (verdict for scoped in verdicts.values() for verdict in scoped.values())
    read = chain(verdicts, *map(_memories_in, every_verdict))
    versions = dict(sorted(((memory.pk, memory.changed) for memory in read), reverse=True))  # as first read
    bank, watched, merged_into = operation.bank, set(versions), dict[int, int]()
    work = {fact: sum(map(_work_of, scoped.values())) for fact, scoped in verdicts.items()}
    for part in _split_by_work(work):
        with _locked(operation) as change:
            if _versions(watched) != versions:
                return
            facts = Memory.objects.filter(pk__in=[fact.pk for fact in part])
            facts.update(consolidated_at=timezone.now(), consolidation_failed_at=None)
            scopes = dict.fromkeys(tags for fact in part for tags in verdicts[fact])
            writers = {tags: VerdictWriter(bank, list(tags), change, merged_into) for tags in scopes}
            for tags, writer in writers.items():
                writer.apply([verdicts[fact][tags] for fact in part if tags in verdicts[fact]])
            linking.save([link for link in links if link.source in part])
            if any(writer.weakened for writer in writers.values()):
                return  # a summary has lost a part, and is no longer what the engine read
            versions = _versions(watched)


@contextmanager
def _locked(operation: Operation) -> Iterator[int]:
    """Take the bank's lock, unless the operation has been cancelled."""
    operations.report(operation)
    with writing(operation.bank) as change, counting(operation, change):
        yield change


def _split_by_work(work: dict[Item, int]) -> Iterator[list[Item]]:
    """The items in their order, cut into what one hold of the lock may do."""
    totals = dict(zip(work, accumulate(work.values()), strict=True))
    parts = groupby(work, lambda item: max(totals[item] - 1, 0) // MAX_WORK_PER_LOCK)
    return (list(part) for _, part in parts)


def _work_of(verdict: Verdict) -> int:
    return WORK_PER_CHANGE if len(_memories_in(verdict)) > 1 else 1


def _memories_in(verdict: Verdict) -> list[Memory]:
    return [verdict.subject, *verdict.same, *verdict.rivals]


def _versions(keys: set[int]) -> dict[int, int]:
    return dict(Memory.objects.filter(pk__in=keys).values_list("pk", "changed"))
