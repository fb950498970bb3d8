"""Choose the pairs of statements that the judge reads. It is the slowest part of taking text in."""

import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from memory.consolidation.engines.contract import Case
from memory.consolidation.engines.local.topics import share_a_topic
from memory.consolidation.origins import Age, origins_of
from memory.consolidation.repeats import are_twins, have_same_headings
from memory.consolidation.supersession import last_true_at
from memory.inference.judges import LIKELY_CHANGE, SAME, Relation, filter_pairs, judge_filtered
from memory.models import Memory
from memory.text.additions import ADDED_DATE
from memory.text.layout import Layout
from memory.text.statements import is_event, is_fragment

JUDGED_KINDS = ("sentence", "item")
# Rules under different headings are nearly always about different things, however alike they read.
MIN_COSINE_ACROSS_HEADINGS = 0.65
# Of a statement's likeliest pairs: five or so in terse chat, one or two in wordy talk. On the tuning chats
# they hold 98 in 100 of the changes that pass the filter.
FIRST_LOOK_LENGTH = 400  # characters
LOGITS_PER_COSINE = 10
# The filter's logit plus nearness, for two remarks with no word of a topic in common. Below it, most of the
# changes that the judge saw in the tuning chats were false.
MIN_PROMISE_WITHOUT_TOPIC = 4

Ages = dict[Memory, Age]


@dataclass(frozen=True)
class Pair:
    case: int  # its position
    neighbour: Memory
    texts: tuple[str, str]  # the older and the newer


def ages_in(cases: list[Case]) -> Ages:
    origins = origins_of(
        {one for case in cases if case.neighbours for one in (case.subject, *case.neighbours)}
    )
    return {memory: Age(last_true_at(memory), origin) for memory, origin in origins.items()}


def relations_in(cases: list[Case], ages: Ages) -> list[dict[Memory, Relation]]:
    """For each case, how its subject stands to the neighbours that were judged.

    The likeliest pairs are read first, and the others only where one of those repeats or changes something.
    """
    pairs = [pair for position, case in enumerate(cases) for pair in _pairs_of(position, case, ages)]
    promises: list[dict[Pair, float]] = [{} for _ in cases]
    for pair, odds in zip(pairs, filter_pairs([pair.texts for pair in pairs]), strict=True):
        subject, other = cases[pair.case].subject, pair.neighbour
        if odds is not None:
            promise = odds + _nearness(subject, other)
            is_promising = promise >= MIN_PROMISE_WITHOUT_TOPIC or ages[subject].origin.announces_change
            if is_promising or not are_unlike_remarks(subject, other, ages):
                promises[pair.case][pair] = promise
    judged = _judged([pair for own in promises for pair in _first_look(own)])
    bearing = {pair.case for pair, it in judged.items() if it.changed >= LIKELY_CHANGE or it.same >= SAME}
    judged |= _judged([pair for case in sorted(bearing) for pair in promises[case] if pair not in judged])
    return [{pair.neighbour: judged[pair] for pair in own if pair in judged} for own in promises]


def by_age(earlier: Memory, later: Memory, ages: Ages) -> tuple[Memory, Memory]:
    """The older and the newer, of two that are given in the order of their arrival."""
    return (later, earlier) if ages[earlier].is_after(ages[later]) else (earlier, later)


def are_unlike_remarks(one: Memory, other: Memory, ages: Ages) -> bool:
    """Whether both were said in chats, with no word of a topic in common."""
    return all(ages[each].origin.is_spoken for each in (one, other)) and not share_a_topic(one, other)


def _pairs_of(position: int, case: Case, ages: Ages) -> list[Pair]:
    others = (other for other in case.neighbours if _is_worth_judging(case, other, ages))
    aged = {other: by_age(other, case.subject, ages) for other in others}
    return [Pair(position, other, (_as_judged(old), _as_judged(new))) for other, (old, new) in aged.items()]


def _nearness(subject: Memory, other: Memory) -> float:
    """In logits. What is past, or has a person's ruling or a higher authority, is always read."""
    if not other.is_current or other.is_pinned or other.authority > subject.authority:
        return math.inf
    return LOGITS_PER_COSINE * float(np.dot(subject.embedding, other.embedding))


def _first_look(promises: dict[Pair, float]) -> list[Pair]:
    certain = [pair for pair in promises if promises[pair] == math.inf]
    others = sorted((pair for pair in promises if pair not in certain), key=lambda pair: -promises[pair])
    lengths = accumulate(sum(map(len, pair.texts)) for pair in others)
    return certain + others[: max(1, sum(length <= FIRST_LOOK_LENGTH for length in lengths))]


def _judged(pairs: list[Pair]) -> dict[Pair, Relation]:
    return dict(zip(pairs, judge_filtered([pair.texts for pair in pairs]), strict=True))


def _as_judged(memory: Memory) -> str:
    """Without the dates that extraction added, which the judge would take for changed values."""
    return ADDED_DATE.sub("", Layout.of(memory).short_text)


def _is_worth_judging(case: Case, other: Memory, ages: Ages) -> bool:
    subject, ours, theirs = case.subject, Layout.of(case.subject), Layout.of(other)
    if ours.kind not in JUDGED_KINDS or theirs.kind not in JUDGED_KINDS or are_twins(subject, other):
        return False
    written = (Layout.of(each).body for each in (subject, other) if not ages[each].origin.is_spoken)
    if any(map(is_fragment, written)) and not _have_one_label(ours.body, theirs.body):
        return False
    days = {memory.occurred_start for memory in (subject, other)} - {None}
    if len(days) == 2 and is_event(ours.body) and is_event(theirs.body):
        return False  # what happened once stays true
    are_of_one_time = not (ages[subject].is_after(ages[other]) or ages[other].is_after(ages[subject]))
    if other in case.beside:  # a text does not outdate itself, unless it tells of two times
        return not (are_of_one_time or ours.headings)
    if have_same_headings(ours, theirs):
        return True
    return not are_of_one_time and np.dot(subject.embedding, other.embedding) >= MIN_COSINE_ACROSS_HEADINGS


def _have_one_label(one: str, other: str) -> bool:
    """As "Status: open" and "Status: closed" have."""
    label, colon, _ = one.partition(": ")
    return bool(colon) and other.startswith(label + colon)
