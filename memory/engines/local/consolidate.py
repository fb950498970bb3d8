"""Decide which facts say the same thing. When unsure, both stand."""

import re

from memory.engines.contract.consolidate import Case, Verdict
from memory.inference import entail
from memory.layout import Layout
from memory.models import Memory
from memory.terms import terms_of

ENTAILED = 0.9
SHARED_TERMS = 0.6  # of the shorter statement's terms; fewer, and the model is not asked
HEDGED = re.compile(
    r"\b(should|might|may|could|would|if|maybe|perhaps|consider\w*|plans?|wants?|hopes?)\b", re.I
)


def consolidate(cases: list[Case]) -> list[Verdict]:
    return [_judge(case) for case in cases]


def _judge(case: Case) -> Verdict:
    new = Layout.of(case.fact)
    comparable = [(each, Layout.of(each)) for each in case.neighbours if _may_be_one(case.fact, each)]
    for neighbour, old in comparable:
        if _words(old.statement) == _words(new.statement):
            return Verdict(case.fact, neighbour)
    for neighbour, old in comparable:
        if new.kind == old.kind == "sentence" and _comparable(new.statement, old.statement):
            if _covers(old.statement, new.statement):
                return Verdict(case.fact, neighbour)
            if _covers(new.statement, old.statement):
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


def _covers(fuller: str, other: str) -> bool:
    """Entailment one way is enough only when the fuller statement has all the words of the other."""
    if set(terms_of(other)) <= set(terms_of(fuller)):
        return _implies(fuller, other)
    return len(fuller) >= len(other) and _implies(fuller, other) and _implies(other, fuller)


def _comparable(first: str, second: str) -> bool:
    if bool(HEDGED.search(first)) != bool(HEDGED.search(second)):
        return False  # the model takes "should consider it" to follow from "did it"
    fewer, more = sorted((set(terms_of(first)), set(terms_of(second))), key=len)
    return len(fewer) > 1 and len(fewer & more) >= SHARED_TERMS * len(fewer) and len(more) <= 2 * len(fewer)


def _implies(premise: str, claim: str) -> bool:
    """The model overlooks names and numbers, so each of the claim's must also be in the premise."""
    particulars = set(terms_of(" ".join(re.findall(r"\b(?:[A-Z]|\w*\d)[\w./-]*", claim))))
    return particulars <= set(terms_of(premise)) and entail([(premise, claim)])[0][0] >= ENTAILED
