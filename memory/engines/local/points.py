"""A point is what one block says: a statement, or a list or table of them. This weighs and groups them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import numpy as np

from memory.engines.contract.write import Statement
from memory.engines.local.sentences import LEANING
from memory.layout import Layout
from memory.terms import terms_of

# Documents put what holds under headings like the first, and how they came to it under the second.
CONCLUDES = re.compile(
    r"\b(decisions?|summary|conclusions?|outcome|resolution|recommendations?|tl;dr)\b", re.I
)
DELIBERATES = re.compile(r"\b(alternatives|options|considered|status|examples?|references|links)\b", re.I)
UNSETTLED = re.compile(
    r"^(if|ideally|traditionally|previously)\b|\b(would|might|could|been (superseded|replaced) by|"
    r"options?|possible ways|need to decide|should (consider|discuss)|"
    r"looked into|this (adr|document|record|page|section)|the above|the following\.)",
    re.I,
)
CHOSEN = re.compile(r"\b(decided (to|on)|chose|chosen|agreed)\b", re.I)
SETTLED = re.compile(rf"{CHOSEN.pattern}|\b(currently|now|we (use|are using|run)|must)\b", re.I)
CONCLUSION, DELIBERATION, HEDGE, ASSERTION, DANGLING = 0.25, -0.3, -0.4, 0.12, -0.25
AUTHORITY = 0.1
SAME_WORDS = 0.75
LONG_AGO = datetime.min.replace(tzinfo=UTC)


@dataclass
class Point:
    statements: list[Statement]  # in the order of their source

    @cached_property
    def layouts(self) -> list[Layout]:
        return [Layout.of(each.memory) for each in self.statements]

    @property
    def title(self) -> str:
        return " ".join(self.layouts[0].headings[:1])

    @property
    def relevance(self) -> float:
        return max(each.relevance for each in self.statements)

    @property
    def said_at(self) -> datetime:
        return max(said_at(each) for each in self.statements)

    @property
    def place(self) -> tuple[int, int]:
        fact = self.statements[0].facts[0]
        return fact.source.part.document_id, fact.span[0]

    @cached_property
    def opening(self) -> str:
        return self.layouts[0].lead or self.layouts[0].body

    @property
    def concludes(self) -> bool:
        return bool(CONCLUDES.search(" ".join(self.layouts[0].headings[1:][-1:])))

    @property
    def dangles(self) -> bool:
        """It leans on words before it."""
        return bool(LEANING.match(self.opening)) or self.opening.lower() == "where:"

    @property
    def is_unsettled(self) -> bool:
        """It weighs a possibility, or tells how things once were."""
        return bool(UNSETTLED.search(self.opening)) and not CHOSEN.search(self.opening)

    @cached_property
    def worth(self) -> float:
        """How much a reader who asked the question wants it."""
        layout = self.layouts[0]
        return (
            self.relevance
            + CONCLUSION * self.concludes
            + DELIBERATION * bool(layout.kind == "field" or DELIBERATES.search(" ".join(layout.headings[1:])))
            + HEDGE * self.is_unsettled
            + ASSERTION * bool(SETTLED.search(self.opening))
            + DANGLING * (self.dangles and not self.concludes)
            + AUTHORITY * self.statements[0].memory.authority
        )

    def repeats(self, other: "Point") -> bool:
        """It adds few words to the other, and no name or number."""
        ours, theirs = (" ".join(each.statement for each in point.layouts) for point in (self, other))
        terms = set(terms_of(ours))
        new = terms - set(terms_of(theirs))
        particulars = set(terms_of(" ".join(re.findall(r"(?<= )[A-Z]\w+|\w*\d\w*", ours))))
        cosine = np.dot(self.statements[0].memory.embedding, other.statements[0].memory.embedding)
        return not new & particulars and len(new) <= (1 - SAME_WORDS) * len(terms) and cosine >= SAME_WORDS


def said_at(statement: Statement) -> datetime:
    return statement.memory.mentioned_at or LONG_AGO


def points_of(statements: list[Statement]) -> list[Point]:
    """Rows under one header are one table, even from two editions of a document."""
    groups = defaultdict(list)
    seen = set()
    for statement in statements:
        layout = Layout.of(statement.memory)
        if statement.memory.text in seen:
            continue
        seen.add(statement.memory.text)
        if layout.kind == "row":
            groups[(*layout.headings, layout.lead, *layout.header)].append(statement)
        elif layout.kind == "item" and (layout.lead or layout.headings):
            groups[(*layout.headings, layout.lead, str(statement.facts[0].source.part_id))].append(statement)
        else:
            groups[(str(statement.memory.pk),)].append(statement)
    return [Point(sorted(group, key=lambda each: each.facts[0].span)) for group in groups.values()]


def split_replaced(point: Point) -> tuple[Point | None, Point | None]:
    """What holds now, and what was replaced: by a newer belief, or by a newer row for the same first cell."""
    newest: dict[str, datetime] = {}
    for statement, layout in zip(point.statements, point.layouts, strict=True):
        if layout.kind == "row":
            newest[layout.cells[0]] = max(newest.get(layout.cells[0], LONG_AGO), said_at(statement))
    current: list[Statement] = []
    replaced: list[Statement] = []
    for statement, layout in zip(point.statements, point.layouts, strict=True):
        is_old = statement.memory.valid_until or (
            layout.kind == "row" and said_at(statement) < newest[layout.cells[0]]
        )
        (replaced if is_old else current).append(statement)
    return Point(current) if current else None, Point(replaced) if replaced else None
