"""Decide which statements say the same thing, and which cannot both hold. When unsure, both stand."""

import re

from memory.consolidation.engines.contract import Case, Verdict
from memory.consolidation.repeats import are_twins, have_same_headings, may_be_one_belief
from memory.inference import entail
from memory.models import Memory
from memory.text import claims
from memory.text.contradictions import contradicts
from memory.text.layout import Layout
from memory.text.terms import name_and_number_terms, terms_of

MIN_ENTAILMENT_PROBABILITY = 0.9
MIN_SHARED_TERM_RATIO = 0.5  # of the shorter statement's terms; fewer, and the model is not asked
MAX_UNSHARED_TERMS = 3  # that a paraphrase may have of its own
HEDGED = re.compile(
    r"\b(should|might|may|could|would|if|maybe|perhaps|consider\w*|plans?|wants?|hopes?)\b", re.I
)
NEGATED = re.compile(r"\b(?:not|no|never)\b|n['’]t\b", re.I)


def judge(cases: list[Case]) -> list[Verdict]:
    """A verdict on each case, in order."""
    verdicts: dict[Memory, Verdict] = {}
    overtaken: set[Memory] = set()  # subjects that a later one has contradicted
    for case in cases:
        verdicts[case.subject] = verdict = _judge_case(case, overtaken)
        overtaken.update(rival for rival in verdict.contradicts if rival in verdicts)
    return list(verdicts.values())


def _judge_case(case: Case, overtaken: set[Memory]) -> Verdict:
    """Compare a subject with each neighbour. After one rival, a series' other past values are skipped."""
    verdict, new = Verdict(case.subject), Layout.of(case.subject)
    fuller, lesser = [], []
    for neighbour in case.neighbours:
        old = Layout.of(neighbour)
        is_prose = {new.kind, old.kind} <= {"sentence", "item"}
        if are_twins(case.subject, neighbour):
            fuller.append(neighbour)
        elif not is_prose or (verdict.contradicts and neighbour in overtaken):
            continue
        elif _are_rivals(old, new):
            is_whole = claims.find_claims(old.body).clauses == 1
            (verdict.contradicts if is_whole else verdict.contradicts_in_part).append(neighbour)
        elif may_be_one_belief(case.subject, neighbour) and _are_comparable(new.statement, old.statement):
            if not fuller and _covers(old.statement, new.statement):
                fuller.append(neighbour)
            elif _covers(new.statement, old.statement):
                lesser.append(neighbour)
    verdict.same = fuller[:1] + lesser
    verdict.wording = case.subject if lesser and not fuller else None
    return verdict


def _are_rivals(old: Layout, new: Layout) -> bool:
    """Whether they contradict, about one subject: one that is named, or that like headings give."""
    if old.lead != new.lead or not contradicts(old.body, new.body):
        return False
    return have_same_headings(old, new) or claims.has_named_subject(old.body)


def _are_comparable(first: str, second: str) -> bool:
    if bool(HEDGED.search(first)) != bool(HEDGED.search(second)):
        return False  # the model takes "should consider it" to follow from "did it"
    fewer, more = sorted((set(terms_of(first)), set(terms_of(second))), key=len)
    shared = len(fewer & more)
    is_close = shared >= max(MIN_SHARED_TERM_RATIO * len(fewer), len(fewer) - MAX_UNSHARED_TERMS)
    return len(fewer) > 1 and is_close and len(more) <= 2 * len(fewer) + 1


def _covers(fuller: str, other: str) -> bool:
    """Whether `fuller` says all that `other` does. Unless it has all its words, each must imply the other."""
    ours, theirs = set(terms_of(fuller)), set(terms_of(other))
    if theirs <= ours and bool(NEGATED.search(fuller)) == bool(NEGATED.search(other)):
        return _implies(fuller, other)
    if len(theirs - ours) > MAX_UNSHARED_TERMS or len(ours - theirs) > MAX_UNSHARED_TERMS:
        return False
    return _implies(fuller, other) and _implies(other, fuller)


def _implies(premise: str, claim: str) -> bool:
    """Whether the premise entails the claim, and has its names and numbers, which the model overlooks."""

    has_names = name_and_number_terms(claim) <= set(terms_of(premise))
    return has_names and entail([(premise, claim)])[0][0] >= MIN_ENTAILMENT_PROBABILITY
