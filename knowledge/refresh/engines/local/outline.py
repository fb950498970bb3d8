"""Set a page's chosen points out as blocks: paragraphs, lists and tables, under headings and labels."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from knowledge.refresh.engines.contract import DraftBlock, WritingTask
from knowledge.statements.points import LONG_AGO, Point
from memory.inference import count_tokens
from memory.text import rendering
from memory.text.headings import PRECEDES
from memory.text.rendering import is_heading
from memory.text.times import spoken_day

MAX_PARAGRAPH_LENGTH = 500  # characters


@dataclass
class Outline:
    answer: list[Point] = field(default_factory=list)
    sections: list[list[Point]] = field(default_factory=list)  # the first goes on from the answer, if any
    asides: list[list[Point]] = field(default_factory=list)
    replaced: list[Point] = field(default_factory=list)


def set_out(outline: Outline, task: WritingTask) -> list[DraftBlock]:
    """Turn an outline into the blocks that fit the page."""
    return _within(task.max_tokens, list(_Setter(task.withheld).page(outline)))


@dataclass(frozen=True)
class _Setter:
    # These are dropped only now, after the choice, so that nothing worse takes their place.
    withheld: frozenset[int]

    def page(self, outline: Outline) -> Iterator[DraftBlock]:
        yield from self.paragraphs(outline.answer)
        for position, points in enumerate(outline.sections):
            answer = [] if position else outline.answer
            if points and (position or (points[0].subject and not answer)):
                yield _heading(points[0])
            yield from self.section(points, answer)
        if outline.asides:
            yield DraftBlock(rendering.heading("Also relevant"))
        for points in outline.asides:
            yield from self.paragraphs(points, points[0].subject)
        if outline.replaced:
            yield DraftBlock(rendering.heading("Earlier"))
        for point in sorted(outline.replaced, key=lambda point: point.said_at, reverse=True):
            yield from self.paragraphs([point], _day(point) and f"As of {_day(point)}")

    def section(self, points: list[Point], answer: list[Point]) -> Iterator[DraftBlock]:
        """The newest source first; within it, its conclusions, then the rest in its own order."""
        if points and not points[0].subject:
            for point in points:
                mark = "- " if point.kind in ("sentence", "field") else ""
                yield from (
                    DraftBlock(mark + block.text, block.statements) for block in self.paragraphs([point])
                )
            return
        ordered = sorted(points, key=lambda point: (point.place[0], not point.concludes, point.place))
        ordered.sort(key=lambda point: point.said_at, reverse=True)
        has_editions = len({_day(point) for point in (*answer, *points)}) > 1
        dated = _day(answer[0]) if answer else None
        for (day, part), group in groupby(ordered, lambda point: (_day(point), point.part)):
            run = list(group)
            name = "" if run[0].concludes else part
            # The context of a decision is how things stood before it, so it is dated too.
            is_dated = (has_editions and day != dated) or bool(PRECEDES.search(part))
            yield from self.paragraphs(run, ", ".join(filter(None, [name, day if is_dated else ""])))
            dated = day

    def paragraphs(self, points: list[Point], label: str = "") -> Iterator[DraftBlock]:
        """Sentences run together. The label stands before the first."""
        runs: list[list[Point]] = []
        for whole in points:
            point = Point([statement for statement in whole.statements if statement.key not in self.withheld])
            if point.statements and runs and _runs_on(runs[-1], point):
                runs[-1].append(point)
            elif point.statements:
                runs.append([point])
        for position, run in enumerate(runs):
            text = " ".join(
                rendering.markdown(point.layouts, is_numbered=_is_numbered(point)) for point in run
            )
            if label and not position:
                is_prose = run[0].kind in ("sentence", "field") or run[0].layouts[0].lead
                text = f"**{rendering.escape(label)}:**" + (" " if is_prose else "\n\n") + text
            yield DraftBlock(text, [statement for point in run for statement in point.statements])


def _heading(point: Point) -> DraftBlock:
    """One in a source's words cites that source, so that erasure finds it."""
    if not point.subject:
        return DraftBlock(rendering.heading("From notes and conversations"))
    return DraftBlock(rendering.heading(point.subject), point.statements[:1])


def _runs_on(run: list[Point], point: Point) -> bool:
    length = sum(len(member.opening) for member in (*run, point))
    is_prose = all(member.kind == "sentence" and not member.layouts[0].lead for member in (*run, point))
    return is_prose and (length <= MAX_PARAGRAPH_LENGTH or point.dangles)


def _is_numbered(point: Point) -> bool:
    fact = point.statements[0].facts[0]
    line_start = fact.source.text.rfind("\n", 0, fact.start) + 1
    return bool(rendering.NUMBERED.match(fact.source.text, line_start))


def _day(point: Point) -> str:
    return "" if point.said_at == LONG_AGO else spoken_day(point.said_at)


def _within(room: int, drafts: list[DraftBlock]) -> list[DraftBlock]:
    """The blocks that fit. A heading counts only with something beneath it: the server drops the rest."""
    kept: list[DraftBlock] = []
    heading_size = 0
    for draft in drafts:
        size = count_tokens(draft.text) + 1
        if is_heading(draft.text):
            kept.append(draft)
            heading_size = size
        elif heading_size + size <= room:
            kept.append(draft)
            heading_size, room = 0, room - heading_size - size
    return kept
