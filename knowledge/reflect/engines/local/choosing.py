"""Choose the sources that answer a question, and put them in order."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from itertools import combinations

from knowledge.reflect.engines.contract import CANONICAL_FIT, Source
from knowledge.reflect.engines.local.judgement import (
    FOR_PASSAGES,
    FOR_REMARKS,
    FOR_STATEMENTS,
    Calibration,
    answer_logits,
    fits_of_remarks,
)
from knowledge.reflect.engines.local.questions import Question
from memory.inference import rerank
from memory.models import Memory
from memory.text.layout import Layout
from memory.text.roles import CAUSE, reversed_verbs
from memory.text.speakers import QUOTING, sole_user
from memory.text.terms import name_and_number_terms, terms_of

# The judge is slow, so it reads only those that the reranker likes best.
PASSAGES_JUDGED, STATEMENTS_JUDGED, FACTS_PAIRED = 5, 14, 6
MAX_PASSAGES, MAX_STATEMENTS = 2, 3

# In log odds that a source answers, above the floor of its calibration.
MIN_ANSWER = 0.0
MIN_NEWER_ANSWER = -0.75  # to miss a change is worse than to show a statement too many
MIN_NEAR = -2.0
MARGIN = 1.5  # behind the best, a source is no longer as good an answer
PASSING_REMARK = -1.0  # for a question, a what-if or a draft
OTHER_SUBJECT = -1.5  # for a passage that lacks a name in the question which another passage has
MIN_PAIR_GAIN = 1.0  # in the reranker's logits, by which two steps must beat each alone


@dataclass
class Choice:
    sources: list[Source] = field(default_factory=list)  # the answer first
    is_reversed: bool = False  # they give the question's roles the other way round
    nearest: Source | None = None  # where to read on, when nothing answers


def choose(question: Question, sources: list[Source]) -> Choice:
    if whole := [source for source in sources if source.fit == CANONICAL_FIT]:
        return Choice(whole[:1])
    usable = [source for source in sources if _may_answer(question, source)]
    user = _sole_speaker(sources)
    odds = _judge(question, usable, user)
    backwards = {s: verbs for s in odds if odds[s] >= MIN_NEAR and (verbs := _reversed_verbs(question, s))}
    forwards = {source: value for source, value in odds.items() if source not in backwards}
    if steps := _two_steps(question, forwards):
        return Choice(_after_successors(steps))
    if max(forwards.values(), default=MIN_NEAR) >= MIN_ANSWER:
        answers = _answers(forwards)
        unjudged = [new for old in answers for new in old.successors if new not in odds and _is_doubted(old)]
        return Choice(_in_order(question, answers, odds | _judge(question, unjudged, user)))
    # "Bob married Alice" is still the nearest to "Who did Alice marry?". A cause is never near an effect.
    near = [s for s, verbs in backwards.items() if s.memory and CAUSE not in verbs and odds[s] >= MIN_ANSWER]
    if near:
        return Choice([max(near, key=odds.__getitem__)], is_reversed=True)
    sections = [source for source in forwards if source.headings and odds[source] >= MIN_NEAR]
    return Choice(nearest=max(sections, key=odds.__getitem__, default=None))


def _may_answer(question: Question, source: Source) -> bool:
    """A statement must be about someone who is asked for: the small models take Alice's job for Bob's."""
    if not source.memory:
        return True
    fact = source.facts[0]
    if source.text.endswith("?") or (_is_advice(fact) and not question.asks_of(fact.speaker)):
        return False
    if QUOTING in source.text and question.is_about(fact.speaker):  # its "I" is someone else
        return False
    words = " ".join([source.title, source.text, *(f"{fact.cue} {fact.text}" for fact in source.facts)])
    return not question.names or not question.names.isdisjoint(terms_of(words))


def _is_advice(fact: Memory) -> bool:
    """Whether the assistant said it, and not of something that it did."""
    return fact.type == Memory.Type.EXPERIENCE and not fact.is_lasting


def _sole_speaker(sources: list[Source]) -> str:
    """The one person who speaks in them, and so is the user. Blank if there are none, or several."""
    facts = (source.facts[0] for source in sources if source.memory)
    return sole_user(fact.speaker for fact in facts if fact.type == Memory.Type.WORLD)


def _judge(question: Question, sources: list[Source], user: str) -> dict[Source, float]:
    """The log odds that each of the best sources answers, best first."""
    by_name = question.about(user) if user else question.timeless
    groups: dict[tuple[Calibration, str], list[Source]] = defaultdict(list)
    for source in sources:
        speaker = source.facts[0].speaker if source.memory else ""
        kind = FOR_REMARKS if speaker else FOR_STATEMENTS if source.memory else FOR_PASSAGES
        groups[kind, by_name if speaker and speaker == user else question.timeless].append(source)
    fits = {source: source.fit for source in sources}
    for (kind, asked), group in groups.items():
        if kind is FOR_REMARKS:
            texts = [f"{source.facts[0].cue} {source.text}".strip() for source in group]
            fits |= zip(group, fits_of_remarks(asked, texts), strict=True)
    best_first = sorted(sources, key=lambda source: -fits[source])
    passages = [source for source in best_first if not source.memory][:PASSAGES_JUDGED]
    judged = passages + [source for source in best_first if source.memory][:STATEMENTS_JUDGED]
    named = [s for s in passages if question.names.intersection(terms_of(s.words or s.text))]
    odds: dict[Source, float] = {}
    for (kind, asked), members in groups.items():
        group = [source for source in judged if source in members]
        logits = answer_logits(asked, [s.words or s.text for s in group], [fits[s] for s in group], kind)
        for source, logit in zip(group, logits, strict=True):
            is_passing = source.memory and not source.facts[0].is_lasting
            is_off_subject = source in passages and bool(named) and source not in named
            odds[source] = logit + PASSING_REMARK * bool(is_passing) + OTHER_SUBJECT * is_off_subject
    return dict(sorted(odds.items(), key=lambda pair: -pair[1]))


def _reversed_verbs(question: Question, source: Source) -> set[str]:
    """The verbs for which a source, or the question that it answers, has the asked roles reversed."""
    answered = source.memory.cue if source.memory else source.question
    return reversed_verbs(question.text, source.words or source.text, answered)


def _answers(odds: dict[Source, float]) -> list[Source]:
    """The best source, those about as good, and newer remarks that may well answer too."""
    best = next(iter(odds))
    floor = max(MIN_ANSWER, odds[best] - MARGIN)
    close = [source for source in odds if odds[source] >= floor]
    if curated := [source for source in close if source.is_curated]:
        return curated[:1]
    # Between written statements, consolidation sees nearly every change. In talk it misses many.
    remarks = [source for source in odds if source.memory and source.facts[0].speaker]
    newer = [source for source in remarks if odds[source] >= MIN_NEWER_ANSWER and _is_later(source, best)]
    kept: list[Source] = []
    for source in dict.fromkeys([*close, *newer]):
        alike = [other for other in kept if bool(other.memory) == bool(source.memory)]
        has_room = len(alike) < (MAX_STATEMENTS if source.memory else MAX_PASSAGES)
        if has_room and not any(_repeats(source, other) or source in other.rivals for other in kept):
            kept.append(source)
    return kept


def _repeats(source: Source, other: Source) -> bool:
    is_covered = source.facts and set(source.facts) <= set(other.facts)
    return bool(is_covered) or set(terms_of(source.text)) <= set(terms_of(other.text))


def _in_order(question: Question, chosen: list[Source], odds: dict[Source, float]) -> list[Source]:
    """Newest first, and within one day best first. A question about the past starts one step back."""
    # Of two that disagree, the stronger and later one leads, and the other is told after it.
    leaders = [s if s.is_challenged else max([s, *s.rivals], key=_precedence) for s in chosen]
    by_time: list[Source] = []
    for source in dict.fromkeys(leaders):
        earlier = (at for at, other in enumerate(by_time) if _is_later(source, other))
        by_time.insert(next(earlier, len(by_time)), source)
    ordered = _after_successors(by_time)
    # What only may have changed a statement, and plainly does not answer, is told last.
    leading = {new for old in by_time if not _is_doubted(old) for new in old.successors}
    ordered.sort(key=lambda source: source not in {*by_time, *leading} and odds.get(source, 0) < MIN_NEAR)
    if question.asks_earlier:
        then = [source for source in ordered if question.precedes(source.text)] or ordered[:1]
        before = [
            source for source in ordered if _is_later(then[-1], source) or then[-1] in source.successors
        ]
        return list(dict.fromkeys([*before, *ordered]))
    return ordered


def _is_doubted(source: Source) -> bool:
    """Whether it is a statement that still stands, though a later one may have changed it."""
    return bool(source.memory and source.successors) and not source.replaced_at


def _after_successors(sources: list[Source]) -> list[Source]:
    return list(dict.fromkeys(each for source in sources for each in (*source.successors, source)))


def _precedence(source: Source) -> tuple[int, date]:
    return max((fact.authority for fact in source.facts), default=0), day_of(source) or date.min


def _is_later(source: Source, other: Source) -> bool:
    """Whether it was said on a later day, or later in one conversation; and with no less authority."""
    (authority, day), (other_authority, other_day) = _precedence(source), _precedence(other)
    if authority < other_authority or not (source.facts and other.facts) or other_day == date.min:
        return False
    ours, theirs = source.facts[0], other.facts[0]
    if ours.has_only_day_added and not theirs.has_only_day_added:
        return False  # a file may be far older than the day on which it was added
    is_one_chat = ours.speaker and ours.source.part.document_id == theirs.source.part.document_id
    return day > other_day or bool(day == other_day and is_one_chat and ours.span > theirs.span)


def day_of(source: Source) -> date | None:
    """When it was last said. A passage is as old as its oldest sentence."""
    times = [
        fact.mentioned_at.astimezone(local.tzinfo if (local := fact.source.part.local_time) else None).date()
        for fact in source.facts
        if fact.mentioned_at
    ]
    return (max if source.memory else min)(times, default=None)


def _two_steps(question: Question, odds: dict[Source, float]) -> list[Source]:
    """Two sources that answer only together: each has words of the question, and a name links them."""
    asked = set(terms_of(question.text))
    stated = {
        Layout.of(source.memory or fact).statement: source
        for source in sorted(odds, key=lambda source: -source.fit)
        for fact in (source.facts[:1] if source.memory else source.facts)
    }
    shared = {text: asked.intersection(terms_of(text)) for text in stated}
    best = sorted(stated, key=lambda text: -len(shared[text]))[: 2 * FACTS_PAIRED]
    pairs = [
        (one, other)
        for one, other in combinations(best, 2)
        if stated[one] is not stated[other] and shared[one] - shared[other] and shared[other] - shared[one]
        if len(shared[one] | shared[other]) > len(shared[best[0]])
        if _links(one, stated[one]) & _links(other, stated[other]) - asked
    ][:FACTS_PAIRED]
    joined = [f"{one} {other}" for one, other in pairs]
    texts = list(dict.fromkeys([*joined, *(text for pair in pairs for text in pair)]))
    fits = dict(zip(texts, rerank(question.text, texts), strict=True))
    alone = max((source.fit for source in odds), default=0)
    gaining = {
        text: pair
        for text, pair in zip(joined, pairs, strict=True)
        if fits[text] >= max(alone, *(fits[step] for step in pair)) + MIN_PAIR_GAIN
    }
    if not gaining:
        return []
    text = max(gaining, key=fits.__getitem__)
    [together] = answer_logits(question.timeless, [text], [fits[text]], FOR_PASSAGES)
    is_better = together >= max(MIN_ANSWER, max(odds.values()) - MARGIN)
    return [stated[step] for step in gaining[text]] if is_better else []


def _links(text: str, source: Source) -> set[str]:
    """The terms of a statement's names, its speaker's aside."""
    speaker = source.facts[0].speaker
    return name_and_number_terms(re.sub(r"\b\d+\b", "", text)).difference(terms_of(speaker))
