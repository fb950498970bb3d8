"""Decide which statements say the same thing, and which end an earlier one. When unsure, both stand."""

from datetime import timedelta

import numpy as np

from memory.consolidation.engines.contract import Case, Verdict
from memory.consolidation.engines.local.comparing import (
    Ages,
    ages_in,
    are_unlike_remarks,
    by_age,
    relations_in,
)
from memory.consolidation.engines.local.false_alarms import SECOND_THOUGHT, is_false_alarm
from memory.consolidation.engines.local.topics import leaves_a_clause, says_it_still_holds
from memory.consolidation.engines.local.wording import fuller_of
from memory.consolidation.repeats import are_twins, have_same_headings, may_be_one_belief
from memory.inference.judges import LIKELY_CHANGE, UNRELATED, Relation
from memory.models import Memory
from memory.text.layout import Layout
from memory.text.statements import lists_things, says_several_things

LIKELY_CHANGE_ELSEWHERE = 0.95  # under another heading, or in a second rule of one document
MIN_GAP_ACROSS_HEADINGS = timedelta(days=1)
SURE_CHANGE_WITHOUT_TOPIC = 0.97  # in the tuning chats, half of the changes between 0.8 and this were false


def judge(cases: list[Case]) -> list[Verdict]:
    """A verdict on each case, in order."""
    verdicts: dict[Memory, Verdict] = {}
    overtaken: set[Memory] = set()  # subjects that a later one has contradicted
    ages = ages_in(cases)
    for case, relations in zip(cases, relations_in(cases, ages), strict=True):
        verdicts[case.subject] = verdict = _judge_case(case, relations, overtaken, ages)
        overtaken.update(rival for rival in verdict.contradicts if rival in verdicts)
    return list(verdicts.values())


def _judge_case(case: Case, relations: dict[Memory, Relation], overtaken: set[Memory], ages: Ages) -> Verdict:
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
            _add_rival(verdict, neighbour, relation, ages)
        elif may_be_one_belief(subject, neighbour):
            kept = fuller_of(neighbour, subject, relation.same)
            if kept == subject:
                lesser.append(neighbour)
            elif kept and not fuller:
                fuller.append(neighbour)
    _keep_one_rule_a_document(verdict, relations, ages)
    verdict.same = fuller[:1] + lesser
    verdict.wording = subject if lesser and not fuller else None
    return verdict


def _add_rival(verdict: Verdict, other: Memory, relation: Relation, ages: Ages) -> None:
    older, newer = by_age(other, verdict.subject, ages)
    if is_false_alarm(older, newer) or not _may_be_change(older, newer, relation, ages):
        return
    old, is_sure = Layout.of(older), _is_sure(older, newer, relation, ages)
    if not is_sure and _is_agents(newer) and not _is_agents(older):
        return  # an assistant's reply keeps to the user's topic, and so often looks like a change
    if not is_sure or (old.headings and newer.speaker):  # a remark does not end a written rule
        verdict.may_contradict.append(other)
    elif _is_partial(older, newer, relation, ages):
        verdict.contradicts_in_part.append(other)
    else:
        verdict.contradicts.append(other)


def _is_partial(older: Memory, newer: Memory, relation: Relation, ages: Ages) -> bool:
    old = Layout.of(older)
    if says_several_things(old.body):
        return True
    if old.headings or relation.only_values_differ:
        return False
    return lists_things(old.body) or (ages[older].origin.is_spoken and leaves_a_clause(older, newer))


def _keep_one_rule_a_document(verdict: Verdict, relations: dict[Memory, Relation], ages: Ages) -> None:
    """A statement ends only the likeliest of a document's rules. The others mostly just share its topic."""
    subject = verdict.subject
    older = (rival for rival in verdict.rivals if ages[subject].is_after(ages[rival]))
    rules = [rival for rival in older if Layout.of(rival).headings or ages[rival].origin.is_undated]
    rules.sort(key=lambda rule: -relations[rule].changed - float(np.dot(subject.embedding, rule.embedding)))
    for position, rule in enumerate(rules):
        if any(ages[better].origin.parts & ages[rule].origin.parts for better in rules[:position]):
            for rivals in (verdict.contradicts, verdict.contradicts_in_part, verdict.may_contradict):
                if rule in rivals:
                    rivals.remove(rule)
            if relations[rule].changed >= LIKELY_CHANGE_ELSEWHERE:
                verdict.may_contradict.append(rule)


def _may_be_change(older: Memory, newer: Memory, relation: Relation, ages: Ages) -> bool:
    old, new = ages[older].origin, ages[newer].origin
    if old.came_with(new) and not ages[newer].is_after(ages[older]):
        return relation.only_values_differ and relation.is_sure_change  # for a curator, as neither is newer
    if old.parts & new.parts and are_unlike_remarks(older, newer, ages):
        return new.announces_change or bool(SECOND_THOUGHT.search(newer.text))  # or the talk just moved on
    is_one_matter = have_same_headings(Layout.of(older), Layout.of(newer))
    return is_one_matter or relation.changed >= LIKELY_CHANGE_ELSEWHERE


def _is_sure(older: Memory, newer: Memory, relation: Relation, ages: Ages) -> bool:
    old, new = ages[older], ages[newer]
    if new.origin.is_spoken and says_it_still_holds(older, newer):
        return False
    if old.is_only_guessed(new) and not old.origin.came_with(new.origin):
        # A file may have been written at any time before it was added.
        are_alike = old.origin.is_undated == new.origin.is_undated
        if new.origin.added_at < old.origin.added_at or (
            newer.authority == older.authority and not are_alike
        ):
            return False
    if not have_same_headings(Layout.of(older), Layout.of(newer)):
        return abs(new.last - old.last) > MIN_GAP_ACROSS_HEADINGS
    if are_unlike_remarks(older, newer, ages) and not (
        relation.only_values_differ or new.origin.announces_change
    ):
        return relation.changed >= SURE_CHANGE_WITHOUT_TOPIC
    return relation.is_sure_change


def _is_agents(memory: Memory) -> bool:
    if memory.is_fact:
        return memory.type == Memory.Type.EXPERIENCE
    return not memory.evidence.filter(fact__type=Memory.Type.WORLD).exists()
