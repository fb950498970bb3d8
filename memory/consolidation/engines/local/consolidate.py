"""Decide which statements say the same thing, and which cannot both hold. When unsure, both stand."""

import re
from datetime import date

from memory.consolidation.engines.contract import Case, Verdict
from memory.consolidation.engines.local import changes
from memory.inference import entail
from memory.models import Memory
from memory.text import claims
from memory.text.layout import Layout
from memory.text.terms import terms_of

ENTAILED = 0.9
CONTRADICTED = 0.5
SHARED_TERMS = 0.5  # of the shorter statement's terms; fewer, and the model is not asked
MOST_OTHER_TERMS = 3  # that a paraphrase may have of its own
SELF_CONTAINED = 8  # terms; so long a sentence means the same under any title
HEDGED = re.compile(
    r"\b(should|might|may|could|would|if|maybe|perhaps|consider\w*|plans?|wants?|hopes?)\b", re.I
)
NEGATED = re.compile(r"\b(?:not|no|never)\b|n['’]t\b", re.I)
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
EDITION = re.compile(r"\b(?:(?:19|20)\d\d|v\d[\d.]*)\b")


def consolidate(cases: list[Case]) -> list[Verdict]:
    verdicts: dict[Memory, Verdict] = {}
    overtaken: set[Memory] = set()  # subjects that a later one has contradicted
    for case in cases:
        verdicts[case.subject] = verdict = _judge(case, overtaken)
        overtaken.update(each for each in verdict.contradicts if each in verdicts)
    return list(verdicts.values())


def contradicts(old: str, new: str) -> bool:
    """Whether they speak of the same attribute of the same subject, and cannot both hold."""
    if not set(terms_of(old)) & set(terms_of(new)):
        return False
    pairs = [(one, other) for one in claims.read(old).claims for other in claims.read(new).claims]
    excluding = [pair for pair in pairs if changes.exclude(*pair)]
    if any(one.former or other.former or one.denies or other.denies for one, other in excluding):
        return True  # one of them says so itself
    if not excluding:
        return False
    if NUMBER.sub("0", old) == NUMBER.sub("0", new):
        return True  # only a number differs, and the model takes 516 to follow from 518
    # The model knows what rules do not: that who lives in Paris also lives in France.
    against = [chance >= CONTRADICTED for _, chance in entail([(old, new), (new, old)])]
    return any(against) if any(claim.tells_change for pair in excluding for claim in pair) else all(against)


def are_twins(one: Memory, other: Memory) -> bool:
    """The same words about the same thing. This needs no model."""
    return _may_be_one(one, other) and words(Layout.of(one).statement) == words(Layout.of(other).statement)


def day_of_event(memory: Memory) -> date | None:
    """The day on which an undated event was told of. "Took 10 mg" on another day is another event."""
    if memory.occurred_start or not memory.mentioned_at or not claims.is_event(Layout.of(memory).body):
        return None
    return memory.mentioned_at.date()


def is_recurrence(one: Memory, other: Memory) -> bool:
    """Whether the same words tell of events on two days."""
    if words(Layout.of(one).statement) != words(Layout.of(other).statement):
        return False
    return len({day_of_event(one), day_of_event(other)} - {None}) == 2


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+|[<>=+%$£€]|-(?=\d)", text.casefold()))


def particulars(text: str) -> set[str]:
    """The terms of its names, numbers and identifiers."""
    return set(terms_of(" ".join(re.findall(r"\b(?:[A-Z]|\w*\d|\w+[./_]\w)[\w./-]*", text))))


def _judge(case: Case, overtaken: set[Memory]) -> Verdict:
    """One rival is enough to place a statement in a series, so the series' other past values are skipped."""
    verdict, new = Verdict(case.subject), Layout.of(case.subject)
    fuller, lesser = [], []
    for neighbour in case.neighbours:
        old = Layout.of(neighbour)
        if are_twins(case.subject, neighbour):
            fuller.append(neighbour)
        elif not {new.kind, old.kind} <= {"sentence", "item"} or (
            verdict.contradicts and neighbour in overtaken
        ):
            continue
        elif _are_rivals(old, new):
            is_whole = claims.read(old.body).clauses == 1
            (verdict.contradicts if is_whole else verdict.contradicts_in_part).append(neighbour)
        elif _may_be_one(case.subject, neighbour) and _comparable(new.statement, old.statement):
            if not fuller and _covers(old.statement, new.statement):
                fuller.append(neighbour)
            elif _covers(new.statement, old.statement):
                lesser.append(neighbour)
    verdict.same = fuller[:1] + lesser
    verdict.wording = case.subject if lesser and not fuller else None
    return verdict


def _same_setting(one: Layout, other: Layout) -> bool:
    first, second = (words(EDITION.sub("", " ".join(each.headings))) for each in (one, other))
    return first == second or not (first and second)


def _are_rivals(old: Layout, new: Layout) -> bool:
    """ "The timeout is 30 seconds" takes its subject from its headings. A name needs none."""
    if old.lead != new.lead or not contradicts(old.body, new.body):
        return False
    return _same_setting(old, new) or any(each.subject.is_name for each in claims.read(old.body).claims)


def _may_be_one(one: Memory, other: Memory) -> bool:
    if one.occurred_start and other.occurred_start and one.occurred_start != other.occurred_start:
        return False  # the same thing, done twice
    new, old = Layout.of(one), Layout.of(other)
    if "field" in (new.kind, old.kind):
        return new.headings == old.headings
    if _same_setting(old, new) or len(terms_of(new.statement)) >= SELF_CONTAINED:
        return True
    return new.kind == "sentence" and any(each.subject.is_name for each in claims.read(new.body).claims)


def _comparable(first: str, second: str) -> bool:
    if bool(HEDGED.search(first)) != bool(HEDGED.search(second)):
        return False  # the model takes "should consider it" to follow from "did it"
    fewer, more = sorted((set(terms_of(first)), set(terms_of(second))), key=len)
    shared = len(fewer & more)
    is_close = shared >= max(SHARED_TERMS * len(fewer), len(fewer) - MOST_OTHER_TERMS)
    return len(fewer) > 1 and is_close and len(more) <= 2 * len(fewer) + 1


def _covers(fuller: str, other: str) -> bool:
    """Entailment one way is enough only when the fuller statement has all the words of the other."""
    ours, theirs = set(terms_of(fuller)), set(terms_of(other))
    if theirs <= ours and bool(NEGATED.search(fuller)) == bool(NEGATED.search(other)):
        return _implies(fuller, other)
    if len(theirs - ours) > MOST_OTHER_TERMS or len(ours - theirs) > MOST_OTHER_TERMS:
        return False
    return _implies(fuller, other) and _implies(other, fuller)


def _implies(premise: str, claim: str) -> bool:
    """The model overlooks names and numbers, so each of the claim's must also be in the premise."""
    return particulars(claim) <= set(terms_of(premise)) and entail([(premise, claim)])[0][0] >= ENTAILED
