"""A point is a statement, or a list or table of them. This groups and weighs them, and finds the replaced."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from knowledge.statements import Statement
from memory.models import Memory
from memory.text.headings import CONCLUDES, DELIBERATES, SURROUNDS, subject_at, unnumbered
from memory.text.layout import Layout
from memory.text.sentences import DEPENDENT_OPENER
from memory.text.terms import terms_of

UNSETTLED = re.compile(
    r"^(if|ideally|traditionally|previously)\b|\b(would|might|could|been (superseded|replaced) by|"
    r"options?|possible ways|need to (decide|define)|(should|will) (consider|discuss)|discussed whether|"
    r"looked into|this (adr|document|record|page|section|handbook|guide)|the above|the following\.)",
    re.I,
)
CHOSEN = re.compile(r"\b(decided (to|on)|chose|chosen|agreed)\b", re.I)
CHANGED = re.compile(r"\b(now|no longer|instead of|mov(es|ed|ing) (from|to))\b|^(from|since|as of) \w+", re.I)
FRONT_MATTER = re.compile(r"(date|status|authors?|attendees|present|version|last updated):", re.I)
SETTLED = re.compile(rf"{CHOSEN.pattern}|{CHANGED.pattern}|\b(we (use|are using|run)|must)\b", re.I)
POINTS_BACK = re.compile(
    r"^where:|^that is\b|\b(option|rule|step) \d|\bthe (first|second|final|last) option", re.I
)
BARE_ANSWER = re.compile(r"[^:]+:(?: \S+){1,4}")  # a speaker's few words, which need their question
CHATTER = re.compile(r"!$|^(welcome|thanks?|we hope|enjoy)\b", re.I)
PARTICULAR = re.compile(r"(?<=[^.!?:] )[A-Z]\w+|\w*\d\w*|`[^`]+`|\w+[./_]\w+")
QUANTITY = re.compile(r"\d[\d,.:]*|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve)\b", re.I)

CONCLUSION, DELIBERATION, HEDGE, ASSERTION, DANGLING = 0.25, -0.3, -0.4, 0.12, -0.25
AUTHORITY = 0.1
SAME_WORDS = 0.75
MARKS_BETWEEN = 16  # characters of white space and list marks that may part two neighbours
LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass(eq=False)
class Point:
    statements: list[Statement]  # in the order of their source

    @cached_property
    def layouts(self) -> list[Layout]:
        return [Layout.of(statement.memory) for statement in self.statements]

    @property
    def kind(self) -> str:
        return self.layouts[0].kind

    @cached_property
    def subject(self) -> str:
        """The heading that it belongs under. Notes and chat have none."""
        headings = self.layouts[0].headings
        return unnumbered(headings[subject_at(headings)]) if headings else ""

    @cached_property
    def part(self) -> str:
        """The nearest heading below that one."""
        headings = self.layouts[0].headings
        return " ".join(headings[subject_at(headings) + 1 :][-1:])

    @property
    def relevance(self) -> float:
        return max(statement.relevance for statement in self.statements)

    @property
    def is_relevant(self) -> bool:
        return any(statement.is_relevant for statement in self.statements)

    @property
    def said_at(self) -> datetime:
        return max(said_at(statement) for statement in self.statements)

    @cached_property
    def place(self) -> tuple[int, int, int]:
        """Its part, start and end, in the latest source that has it."""
        facts = [fact for statement in self.statements for fact in statement.own_facts]
        latest = max(facts, key=lambda fact: fact.mentioned_at or LONG_AGO).source.part_id
        spans = [fact.span for fact in facts if fact.source.part_id == latest]
        return latest, min(start for start, _ in spans), max(end for _, end in spans)

    @cached_property
    def opening(self) -> str:
        return self.layouts[0].lead or self.layouts[0].body

    @property
    def concludes(self) -> bool:
        return bool(CONCLUDES.search(self.part))

    @property
    def surrounds(self) -> bool:
        return bool(SURROUNDS.search(" ".join(self.layouts[0].headings[1:])))

    @property
    def dangles(self) -> bool:
        """It leans on words before it."""
        is_bare = self.kind == "code" and not self.opening.endswith(":")
        return is_bare or bool(DEPENDENT_OPENER.match(self.opening) or POINTS_BACK.search(self.opening))

    @property
    def is_unsettled(self) -> bool:
        """It weighs a possibility, or tells how things once were."""
        return bool(UNSETTLED.search(self.opening)) and not CHOSEN.search(self.opening)

    @property
    def tells_of_change(self) -> bool:
        return bool(CHANGED.search(self.opening))

    @property
    def is_particular(self) -> bool:
        return any(PARTICULAR.search(layout.statement) for layout in self.layouts)

    @property
    def is_filler(self) -> bool:
        """A flourish, a stray label, or a remark beside a decision that names nothing."""
        if self.subject and FRONT_MATTER.match(self.opening):
            return True
        if self.statements[0].memory.cue and BARE_ANSWER.fullmatch(self.opening):
            return True
        if self.kind == "field":
            return bool(self.subject) and len(self.opening.split()) < 3 and not self.is_particular
        is_vague = self.kind == "sentence" and bool(self.subject) and not self.is_particular
        return is_vague and (self.surrounds or bool(CHATTER.search(self.opening)))

    @property
    def names_topic(self) -> bool:
        return any(statement.names_topic for statement in self.statements)

    @cached_property
    def worth(self) -> float:
        """How much a reader who asked the question wants it."""
        under = " ".join(self.layouts[0].headings[1:])
        return (
            self.relevance
            + CONCLUSION * self.concludes
            + DELIBERATION * bool((self.kind == "field" and self.subject) or DELIBERATES.search(under))
            + HEDGE * self.is_unsettled
            + ASSERTION * bool(SETTLED.search(self.opening))
            + DANGLING * (self.dangles and not CHOSEN.search(self.opening))
            + AUTHORITY * self.statements[0].memory.authority
        )

    def follows(self, other: "Point") -> bool:
        """It comes straight after the other in their source."""
        gap = self.place[1] - other.place[2]
        return self.place[0] == other.place[0] and 0 <= gap <= len(self.layouts[0].lead) + MARKS_BETWEEN

    def repeats(self, other: "Point") -> bool:
        """It adds few words to the other, and no name or number."""
        ours, theirs = (" ".join(layout.statement for layout in point.layouts) for point in (self, other))
        terms = set(terms_of(ours))
        new = terms - set(terms_of(theirs))
        particulars = set(terms_of(" ".join([*PARTICULAR.findall(ours), *QUANTITY.findall(ours)])))
        cosine = np.dot(self.statements[0].memory.embedding, other.statements[0].memory.embedding)
        return not new & particulars and len(new) <= (1 - SAME_WORDS) * len(terms) and cosine >= SAME_WORDS


def said_at(statement: Statement) -> datetime:
    return statement.memory.mentioned_at or LONG_AGO


def points_of(statements: list[Statement]) -> list[Point]:
    """Rows under one header are one table, even from two editions of a document."""
    groups = defaultdict(list)
    seen = set()
    # A fact and its observation are said once, by the observation.
    for statement in sorted(statements, key=lambda statement: statement.memory.is_fact):
        layout = Layout.of(statement.memory)
        if layout.text in seen or statement.facts[0].pk in seen:
            continue
        seen |= {layout.text, *(fact.pk for fact in statement.own_facts)}
        if layout.kind == "row":
            groups[(*layout.headings, layout.lead, *layout.header)].append(statement)
        elif layout.kind == "item" and (layout.lead or layout.headings):
            groups[(*layout.headings, layout.lead, str(statement.facts[0].source.part_id))].append(statement)
        else:
            groups[(str(statement.key),)].append(statement)
    return [Point(sorted(group, key=lambda statement: statement.facts[0].span)) for group in groups.values()]


def split_replaced(points: list[Point]) -> tuple[list[Point], list[Point]]:
    """What holds now, and what was replaced: by a newer belief, a newer row, or a newer figure."""
    changes = [
        statement.memory for point in points if point.tells_of_change for statement in point.statements
    ]
    current, replaced = [], []
    for point in points:
        newest: dict[str, datetime] = defaultdict(lambda: LONG_AGO)
        keys = [layout.cells[0] if layout.kind == "row" else layout.text for layout in point.layouts]
        for statement, key in zip(point.statements, keys, strict=True):
            newest[key] = max(newest[key], said_at(statement))
        old = [
            statement
            for statement, key in zip(point.statements, keys, strict=True)
            if statement.memory.valid_until
            or said_at(statement) < newest[key]
            or any(_gives_new_figure(change, statement.memory) for change in changes)
        ]
        current.append([statement for statement in point.statements if statement not in old])
        replaced.append(old)
    return [Point(group) for group in current if group], [Point(group) for group in replaced if group]


def _gives_new_figure(new: Memory, old: Memory) -> bool:
    """A later "now" that has every word of the old statement, little else, and another quantity."""
    if not (old.mentioned_at and new.mentioned_at and old.mentioned_at < new.mentioned_at):
        return False
    layout = Layout.of(old)
    texts = (" ".join(layout.cells) if layout.kind == "row" else layout.statement, Layout.of(new).statement)
    was, now = ({figure.lower().rstrip(".,") for figure in QUANTITY.findall(text)} for text in texts)
    ours, theirs = (set(terms_of(QUANTITY.sub("", text))) for text in texts)
    has_words = ours <= theirs and len(ours) >= max(3, len(theirs) / 2)
    return has_words and bool(was and now) and not was & now and new.authority >= old.authority
