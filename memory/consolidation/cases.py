"""Find, for each new fact, the few beliefs that it could belong to or contradict."""

from collections import defaultdict
from collections.abc import Hashable
from datetime import UTC, datetime
from itertools import chain, combinations, islice, pairwise

import numpy as np
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from banks.models import Bank
from memory import index
from memory.consolidation.beliefs import placements
from memory.consolidation.engines.contract import Case, Verdict
from memory.consolidation.linking import nearest_to_each
from memory.consolidation.repeats import are_twins, day_of_event, is_recurrence
from memory.consolidation.supersession import held
from memory.models import Conflict, Memory, Observation, Ruling

Tags = tuple[str, ...]

NEIGHBOURS = 6
PAST_NEIGHBOURS = 3  # searched apart, so that a long history cannot hide what holds now
NEAR = 0.4  # cosine; statements further apart have nothing to do with each other
UNDATED = datetime.min.replace(tzinfo=UTC)


def time_of(memory: Memory) -> datetime:
    return when.last if (when := held(memory)) else UNDATED


def scopes_of(fact: Memory) -> set[Tags]:
    """The sets of tags under which a fact is consolidated."""
    tags, asked = tuple(fact.tags), fact.source.part.observation_scopes
    if isinstance(asked, list) and asked:
        return {tuple(each) for each in asked}
    if asked == "shared":
        return {()}
    if asked == "per_tag" and tags:
        return {(tag,) for tag in tags}
    if asked == "all_combinations" and tags:
        return {each for size in range(1, len(tags) + 1) for each in combinations(tags, size)}
    return {tags}


def gather(bank: Bank, facts: list[Memory]) -> dict[Tags, dict[Memory, Case]]:
    """For each scope, each fact's case. For one that backs an observation, that is looked at again."""
    if not bank.config.enable_observations:
        return {}
    placed = placements().filter(fact__in=facts).select_related("belief")
    homes = {(row.fact_id, tuple(row.belief.tags)): row.belief for row in placed}
    by_scope: dict[Tags, dict[Memory, Memory]] = defaultdict(dict)  # each subject's first fact
    for fact in facts:
        if fact.is_lasting and fact.state == Memory.State.VALID:
            for tags in scopes_of(fact):
                subject = homes.get((fact.pk, tags), fact)
                if subject.state == Memory.State.VALID and not subject.is_overruled:
                    by_scope[tags].setdefault(subject, fact)
    return {
        tags: dict(zip(its.values(), _cases(bank, tags, list(its)), strict=True))
        for tags, its in by_scope.items()
    }


def _cases(bank: Bank, tags: Tags, subjects: list[Memory]) -> list[Case]:
    observations = Observation.objects.filter(bank=bank, tags=list(tags), profile_of=None)
    found = nearest_to_each(subjects, observations.valid().filter(valid_until=None), NEIGHBOURS, NEAR)
    found_past = _past_neighbours(bank, observations, subjects)
    known = Memory.objects.in_bulk({key for near in (*found.values(), *found_past.values()) for key in near})
    vectors = np.array([each.embedding for each in subjects])
    cases = []
    for position, subject in enumerate(subjects):
        before = zip(subjects, vectors[:position] @ vectors[position], strict=False)
        near = {known[key]: cosine for key, cosine in found[subject.pk].items() if key in known}
        near |= {each: cosine for each, cosine in before if cosine >= NEAR}
        others = (it for it in sorted(near, key=lambda it: -near[it]) if not is_recurrence(subject, it))
        past = (known[key] for key in found_past[subject.pk] if key in known and key != subject.pk)
        cases.append(Case(subject, list(dict.fromkeys([*islice(others, NEIGHBOURS), *past]))))
    return cases


def _past_neighbours(
    bank: Bank, observations: QuerySet[Memory], subjects: list[Memory]
) -> dict[int, list[int]]:
    """For each subject's key, the nearest that a person ruled out, and the nearest that held in its day.

    In a series only one value held at a time, so a late statement meets that one and the next, and no others.
    """
    superseded = observations.filter(state=Memory.State.VALID, valid_until__isnull=False)
    settled = Conflict.objects.filter(bank=bank).exclude(settled_by="").values_list("standing", "contrary")
    is_overruled = Q(state=Memory.State.VALID, valid_until__isnull=False, pk__in=set().union(*settled))
    ruled_out = observations.filter(is_overruled | Q(state=Memory.State.INVALIDATED))
    found = {key: list(it) for key, it in nearest_to_each(subjects, ruled_out, PAST_NEIGHBOURS, NEAR).items()}
    last_change = superseded.aggregate(last=Max("valid_until"))["last"]
    is_small = bool(last_change) and index.is_small(superseded)
    for subject in (each for each in subjects if last_change and time_of(each) < last_change):
        pool = superseded.exclude(pk=subject.pk).filter(valid_until__gt=time_of(subject))
        if held(subject):
            pool = pool.filter(~Exists(pool.filter(superseded_by=OuterRef("pk"))))
        near = index.nearest(pool, subject.embedding, PAST_NEIGHBOURS, exact=is_small)
        rows = Memory.objects.filter(pk__in=[key for key in near if near[key] >= NEAR]).order_by("pk")
        found[subject.pk] += filter(None, chain(*rows.values_list("pk", "superseded_by")))
    return found


def repeats(bank: Bank, tags: Tags, cases: list[Case]) -> dict[Memory, Verdict]:
    """Facts that only repeat a statement, or the evidence of a belief that a person has ruled on."""
    ruled = _ruled_evidence(bank, tags)
    verdicts = {}
    for case in cases:
        if (fact := case.subject).is_fact:
            twins = [each for each in case.neighbours if are_twins(fact, each)]
            twins.sort(key=lambda each: each.valid_until is None)  # one that held in its day comes first
            homes = [*ruled[fact.text], *ruled[fact.source.part.document_id, fact.quote]]
            same = [home for said, home in homes if day_of_event(said) in (None, day_of_event(fact))] + twins
            if same:
                verdicts[fact] = Verdict(fact, same=same[:1])
    return verdicts


def _ruled_evidence(bank: Bank, tags: Tags) -> dict[Hashable, list[tuple[Memory, Memory]]]:
    """Facts and the ruled beliefs they back: by text, and if retired by quote, since an LLM words it anew."""
    beliefs = list(Ruling.objects.filter(bank=bank, undone_at=None).values_list("memory", flat=True))
    rows = placements().filter(belief__in=beliefs, belief__tags=list(tags)).order_by("-pk")
    ruled: dict[Hashable, list[tuple[Memory, Memory]]] = defaultdict(list)
    for row in rows.select_related("belief", "fact__chunk__part").defer("fact__embedding"):
        ruled[row.fact.text].append((row.fact, row.belief))
        if row.fact.state == Memory.State.RETIRED:
            ruled[row.fact.source.part.document_id, row.fact.quote].append((row.fact, row.belief))
    return ruled


def gaps(verdicts: dict[Memory, Verdict], compared: list[Case]) -> list[Case]:
    """The statements that follow each other in a series, and have not been compared.

    All values of a series are about as near to each other, so the nearest few need not include the last one.
    """
    series: dict[Memory, list[Memory]] = {}
    for verdict in verdicts.values():
        for other in (*verdict.same, *verdict.contradicts):
            ours, theirs = (series.setdefault(each, [each]) for each in (verdict.subject, other))
            if ours is not theirs:
                theirs += ours
                series |= dict.fromkeys(ours, theirs)
    done = {frozenset((case.subject, each)) for case in compared for each in case.neighbours}
    done |= {frozenset((it.subject, each)) for it in verdicts.values() for each in it.same + it.contradicts}
    places = {subject: place for place, subject in enumerate(verdicts)}
    missed = defaultdict(list)
    for members in {id(series[it]): series[it] for it in verdicts if verdicts[it].contradicts}.values():
        members.sort(key=lambda each: (time_of(each), places.get(each, -1), each.pk))
        for pair in pairwise(members):
            other, subject = sorted(pair, key=lambda each: places.get(each, -1))
            if subject in places and frozenset(pair) not in done:
                missed[subject].append(other)
    return [Case(subject, missed[subject]) for subject in verdicts if subject in missed]
