"""Decide which statements say the same thing, and which end an earlier one. When unsure, both stand."""

from datetime import timedelta

from memory.consolidation.beliefs import supporting_facts
from memory.consolidation.engines.contract import Case, Verdict
from memory.consolidation.engines.local.comparing import by_age, relations_in
from memory.consolidation.engines.local.false_alarms import is_false_alarm
from memory.consolidation.engines.local.wording import fuller_of
from memory.consolidation.repeats import are_twins, have_same_headings, may_be_one_belief
from memory.consolidation.supersession import last_true_at
from memory.inference.judges import LIKELY_CHANGE, UNRELATED, Relation
from memory.models import Memory
from memory.text.layout import Layout
from memory.text.statements import lists_things, says_several_things

LIKELY_CHANGE_ACROSS_HEADINGS = 0.95
ONE_UPLOAD = timedelta(days=1)  # within it, the order of documents says nothing about their age


def judge(cases: list[Case]) -> list[Verdict]:
    """A verdict on each case, in order."""
    verdicts: dict[Memory, Verdict] = {}
    overtaken: set[Memory] = set()  # subjects that a later one has contradicted
    for case, relations in zip(cases, relations_in(cases), strict=True):
        verdicts[case.subject] = verdict = _judge_case(case, relations, overtaken)
        overtaken.update(rival for rival in verdict.contradicts if rival in verdicts)
    return list(verdicts.values())


def _judge_case(case: Case, relations: dict[Memory, Relation], overtaken: set[Memory]) -> Verdict:
    """Compare a subject with each neighbour. After one rival, a series' other past values are skipped."""
    subject = case.subject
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


def _add_rival(verdict: Verdict, other: Memory, relation: Relation) -> None:
    older, newer = by_age(other, verdict.subject)
    if is_false_alarm(older, newer):
        return
    old, new = Layout.of(older), Layout.of(newer)
    is_sure = relation.is_sure_change
    if not have_same_headings(old, new):
        if relation.changed < LIKELY_CHANGE_ACROSS_HEADINGS:
            return
        is_sure = last_true_at(newer) - last_true_at(older) > ONE_UPLOAD
    if is_sure and newer.authority <= older.authority and _is_undated(newer) and not _is_undated(older):
        is_sure = False  # the file may have been written long before it was added
    if not is_sure and _is_agents(newer) and not _is_agents(older):
        return  # an assistant's reply keeps to the user's topic, and so often looks like a change
    if not is_sure or (old.headings and newer.speaker):  # a remark does not end a written rule
        verdict.may_contradict.append(other)
    elif says_several_things(old.body) or (
        not (old.headings or relation.only_values_differ) and lists_things(old.body)
    ):
        verdict.contradicts_in_part.append(other)
    else:
        verdict.contradicts.append(other)


def _is_agents(memory: Memory) -> bool:
    if memory.is_fact:
        return memory.type == Memory.Type.EXPERIENCE
    return not memory.evidence.filter(fact__type=Memory.Type.WORLD).exists()


def _is_undated(memory: Memory) -> bool:
    facts = [memory] if memory.is_fact else supporting_facts(memory).select_related("chunk__part")
    return all(fact.has_only_day_added for fact in facts)
