"""Find, for each new fact, the few beliefs that it could belong to or contradict."""

from collections import defaultdict
from itertools import combinations

import numpy as np
from django.db.models import Q, QuerySet

from banks.models import Bank
from memory.consolidation.links import nearest_to_each
from memory.engines.contract.consolidate import Case, Verdict
from memory.engines.local.consolidate import are_twins
from memory.models import Evidence, Memory, Observation, Ruling

Tags = tuple[str, ...]

NEIGHBOURS = 6
PAST_NEIGHBOURS = 3  # searched apart, so that a long history cannot hide what holds now
NEAR = 0.4  # cosine; statements further apart have nothing to do with each other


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


def placements() -> QuerySet[Evidence]:
    """The evidence by which a fact belongs to an observation."""
    return Evidence.objects.filter(
        supports=True, belief__type=Memory.Type.OBSERVATION, belief__profile_of=None
    )


def gather(bank: Bank, facts: list[Memory]) -> dict[Tags, list[Case]]:
    """A fact that already backs an observation asks for a second look at that observation."""
    if not bank.config.enable_observations:
        return {}
    placed = placements().filter(fact__in=facts).select_related("belief")
    homes = {(row.fact_id, tuple(row.belief.tags)): row.belief for row in placed}
    by_scope: dict[Tags, dict[Memory, None]] = defaultdict(dict)
    for fact in facts:
        if fact.is_lasting and fact.state == Memory.State.VALID:
            for tags in scopes_of(fact):
                subject = homes.get((fact.pk, tags), fact)
                if subject.is_fact or subject.is_current:
                    by_scope[tags][subject] = None
    return {tags: _cases(bank, tags, list(subjects)) for tags, subjects in by_scope.items()}


def _cases(bank: Bank, tags: Tags, subjects: list[Memory]) -> list[Case]:
    observations = Observation.objects.filter(bank=bank, tags=list(tags), profile_of=None)
    current = Q(state=Memory.State.VALID, valid_until=None)
    past = observations.exclude(current).exclude(state=Memory.State.RETIRED)
    found = nearest_to_each(subjects, observations.filter(current), NEIGHBOURS, NEAR)
    found_past = nearest_to_each(subjects, past, PAST_NEIGHBOURS, NEAR)
    keys = {key for near in (*found.values(), *found_past.values()) for key in near}
    known = Memory.objects.in_bulk(keys)
    vectors = np.array([each.embedding for each in subjects])
    cases = []
    for position, subject in enumerate(subjects):
        near = {known[key]: cosine for key, cosine in found[subject.pk].items() if key in known}
        before = zip(subjects, vectors[:position] @ vectors[position], strict=False)
        near |= {each: cosine for each, cosine in before if cosine >= NEAR}
        nearest = sorted(near, key=lambda each: -near[each])[:NEIGHBOURS]
        cases.append(Case(subject, nearest + [known[key] for key in found_past[subject.pk] if key in known]))
    return cases


def repeats(bank: Bank, tags: Tags, cases: list[Case]) -> dict[Memory, Verdict]:
    """Facts that only repeat a statement, or the evidence of a belief that a person has ruled on."""
    ruled = _ruled_evidence(bank, tags)
    verdicts = {}
    for case in cases:
        if (fact := case.subject).is_fact:
            twins = (each for each in case.neighbours if each.valid_until is None and are_twins(fact, each))
            place = (fact.source.part.document_id, fact.quote)
            if home := ruled.get(fact.text) or ruled.get(place) or next(twins, None):
                verdicts[fact] = Verdict(fact, same=[home])
    return verdicts


def _ruled_evidence(bank: Bank, tags: Tags) -> dict[str | tuple[int, str], Memory]:
    """By a fact's text, and, where it was retired, by its quote: an LLM words it anew each time."""
    beliefs = list(Ruling.objects.filter(bank=bank, undone_at=None).values_list("memory", flat=True))
    rows = placements().filter(belief__in=beliefs, belief__tags=list(tags))
    ruled: dict[str | tuple[int, str], Memory] = {}
    for row in rows.select_related("belief", "fact__chunk__part").defer("fact__embedding"):
        ruled[row.fact.text] = row.belief
        if row.fact.state == Memory.State.RETIRED:
            ruled[row.fact.source.part.document_id, row.fact.quote] = row.belief
    return ruled
