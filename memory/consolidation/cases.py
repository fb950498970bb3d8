"""Find, for each new fact, the few beliefs that it could belong to."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from banks.models import Bank
from memory import index
from memory.engines.contract.consolidate import Case
from memory.models import Evidence, Fact, Link, Memory, Observation

Tags = tuple[str, ...]

NEIGHBOURS = 4
NEAR = 0.6  # cosine; statements further apart are not the same belief
LINKS = 3
LINKED = 0.7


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


def gather(bank: Bank, facts: list[Memory]) -> dict[Tags, list[Case]]:
    if not bank.config.enable_observations:
        return {}
    backed = Evidence.objects.filter(
        fact__in=facts, belief__type=Memory.Type.OBSERVATION, belief__profile_of=None
    )
    placed = {(fact, tuple(tags)) for fact, tags in backed.values_list("fact", "belief__tags")}
    by_scope = defaultdict(list)
    for fact in facts:
        if fact.is_lasting and fact.state == Memory.State.VALID:
            for tags in scopes_of(fact):
                if (fact.pk, tags) not in placed:
                    by_scope[tags].append(fact)
    return {tags: _cases(bank, tags, its) for tags, its in by_scope.items()}


def _cases(bank: Bank, tags: Tags, facts: list[Memory]) -> list[Case]:
    observations = Observation.objects.valid().filter(bank=bank, tags=list(tags), profile_of=None)
    exact = index.is_small(observations)
    found = [index.nearest(observations, fact.embedding, NEIGHBOURS, exact=exact) for fact in facts]
    known = observations.in_bulk({key for each in found for key, cosine in each.items() if cosine >= NEAR})
    vectors = np.array([fact.embedding for fact in facts])
    cases = []
    for position, (fact, its) in enumerate(zip(facts, found, strict=True)):
        near = [(cosine, known[key]) for key, cosine in its.items() if key in known]
        near += zip(vectors[:position] @ vectors[position], facts, strict=False)
        near.sort(key=lambda pair: -pair[0])
        cases.append(Case(fact, [memory for cosine, memory in near[:NEIGHBOURS] if cosine >= NEAR]))
    return cases


def semantic_links(bank: Bank, facts: list[Memory]) -> list[Link]:
    """Each fact's nearest few in other chunks: those of its own are already beside it."""
    others = Fact.objects.valid().filter(bank=bank)
    exact = index.is_small(others)
    return [
        Link(bank=bank, kind=Link.Kind.SEMANTIC, source=fact, target_id=key, weight=cosine)
        for fact in facts
        if fact.state == Memory.State.VALID
        for key, cosine in index.nearest(
            others.exclude(chunk=fact.chunk), fact.embedding, LINKS, exact=exact
        ).items()
        if cosine >= LINKED
    ]


def save_links(links: list[Link]) -> None:
    left = set(Memory.objects.filter(pk__in=[link.target_id for link in links]).values_list("pk", flat=True))
    Link.objects.bulk_create([link for link in links if link.target_id in left], ignore_conflicts=True)
