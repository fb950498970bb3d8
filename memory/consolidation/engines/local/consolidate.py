"""Decide which statements say the same thing, and which end an earlier one. When unsure, both stand."""

from datetime import timedelta

import numpy as np

from memory.consolidation.engines.contract import Case, Verdict
from memory.consolidation.engines.local.wording import fuller_of
from memory.consolidation.repeats import are_twins, have_same_headings, may_be_one_belief
from memory.consolidation.supersession import last_true_at
from memory.inference.judges import LIKELY_CHANGE, UNRELATED, Relation, judge_pairs
from memory.models import Memory
from memory.text.additions import ADDED_DATE
from memory.text.layout import Layout
from memory.text.statements import is_event, says_several_things

JUDGED_KINDS = ("sentence", "item")
# Rules under different headings are nearly always about different things, however alike they read.
MIN_COSINE_ACROSS_HEADINGS = 0.65
LIKELY_CHANGE_ACROSS_HEADINGS = 0.95
ONE_UPLOAD = timedelta(days=1)  # within it, the order of documents says nothing about their age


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
    subject, relations = case.subject, _relations(case)
    verdict, fuller, lesser = Verdict(subject), [], []
    for neighbour in case.neighbours:
        relation = relations.get(neighbour, UNRELATED)
        if are_twins(subject, neighbour):
            fuller.append(neighbour)
        elif verdict.contradicts and neighbour in overtaken:
            continue
        elif relation.changed >= LIKELY_CHANGE:
            _add_rival(verdict, neighbour, relation)
        elif may_be_one_belief(subject, neighbour):
            kept = fuller_of(neighbour, subject, relation.same)
            if kept == subject:
                lesser.append(neighbour)
            elif kept and not fuller:
                fuller.append(neighbour)
    verdict.same = fuller[:1] + lesser
    verdict.wording = subject if lesser and not fuller else None
    return verdict


def _relations(case: Case) -> dict[Memory, Relation]:
    judged = [other for other in case.neighbours if _is_worth_judging(case, other)]
    pairs = (_by_age(other, case.subject) for other in judged)
    texts = [(_as_judged(old), _as_judged(new)) for old, new in pairs]
    return dict(zip(judged, judge_pairs(texts), strict=True))


def _as_judged(memory: Memory) -> str:
    """Without the dates that extraction added, which the judge would take for changed values."""
    return ADDED_DATE.sub("", Layout.of(memory).short_text)


def _by_age(earlier: Memory, later: Memory) -> list[Memory]:
    return sorted((earlier, later), key=last_true_at)


def _is_worth_judging(case: Case, other: Memory) -> bool:
    subject, ours, theirs = case.subject, Layout.of(case.subject), Layout.of(other)
    if ours.kind not in JUDGED_KINDS or theirs.kind not in JUDGED_KINDS or are_twins(subject, other):
        return False
    days = {memory.occurred_start for memory in (subject, other)} - {None}
    if len(days) == 2 and is_event(ours.body) and is_event(theirs.body):
        return False  # what happened once stays true
    are_of_one_time = last_true_at(subject) == last_true_at(other)
    if other in case.beside:  # a text does not outdate itself, unless it tells of two times
        return not (are_of_one_time or ours.headings)
    if have_same_headings(ours, theirs):
        return True
    return not are_of_one_time and np.dot(subject.embedding, other.embedding) >= MIN_COSINE_ACROSS_HEADINGS


def _add_rival(verdict: Verdict, other: Memory, relation: Relation) -> None:
    older, newer = _by_age(other, verdict.subject)
    old, new = Layout.of(older), Layout.of(newer)
    is_sure = relation.is_sure_change
    if not have_same_headings(old, new):
        if relation.changed < LIKELY_CHANGE_ACROSS_HEADINGS:
            return
        is_sure = last_true_at(newer) - last_true_at(older) > ONE_UPLOAD
    if not is_sure or (old.headings and newer.speaker):  # a remark does not end a written rule
        verdict.may_contradict.append(other)
    elif says_several_things(old.body):
        verdict.contradicts_in_part.append(other)
    else:
        verdict.contradicts.append(other)
