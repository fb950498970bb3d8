"""Decide which facts say the same thing. When unsure, both stand."""

import re

from memory.engines.contract import Case, Verdict
from memory.inference import entail
from memory.layout import Layout
from memory.models import Memory
from memory.terms import terms_of

ENTAILED = 0.9
SHARED_TERMS = 0.5  # of the shorter statement's terms; fewer, and the model is not asked


def consolidate(cases: list[Case]) -> list[Verdict]:
    return [_judge(case) for case in cases]


def _judge(case: Case) -> Verdict:
    new = Layout.of(case.fact)
    comparable = [(each, Layout.of(each)) for each in case.neighbours if _may_be_one(case.fact, each)]
    for neighbour, old in comparable:
        if _words(old.statement) == _words(new.statement):
            return Verdict(case.fact, neighbour)
    for neighbour, old in comparable:
        if new.kind == old.kind == "sentence" and _overlap(new.statement, old.statement):
            if _implies(old.statement, new.statement):
                return Verdict(case.fact, neighbour)
            if _implies(new.statement, old.statement):
                return Verdict(case.fact, neighbour, rewords=True)
    return Verdict(case.fact)


def _may_be_one(fact: Memory, other: Memory) -> bool:
    if fact.occurred_start and other.occurred_start and fact.occurred_start != other.occurred_start:
        return False  # the same thing, done twice
    new, old = Layout.of(fact), Layout.of(other)
    # "Status: accepted" takes its subject from its headings.
    return new.headings == old.headings or "field" not in (new.kind, old.kind)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+|[<>=+%$£€-]", text.casefold())


def _overlap(first: str, second: str) -> bool:
    fewer, more = sorted((set(terms_of(first)), set(terms_of(second))), key=len)
    return len(fewer) > 1 and len(fewer & more) >= SHARED_TERMS * len(fewer) and len(more) <= 2 * len(fewer)


def _implies(premise: str, claim: str) -> bool:
    """The model overlooks names and numbers, so each of the claim's must also be in the premise."""
    particulars = set(terms_of(" ".join(re.findall(r"\b(?:[A-Z]|\w*\d)[\w./-]*", claim))))
    return particulars <= set(terms_of(premise)) and entail([(premise, claim)])[0][0] >= ENTAILED
