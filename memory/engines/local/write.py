"""Write a page: choose what answers its question, and group it under the titles of its sources."""

from collections import defaultdict
from collections.abc import Iterator

from memory.engines.contract.write import BEARS_ON, Brief, DraftBlock, is_heading
from memory.engines.local import blocks
from memory.engines.local.points import LONG_AGO, Point, points_of, split_replaced
from memory.inference import count_tokens
from memory.times import spoken_day

# The share of the best source's weight that earns a section; less, when the title names the topic.
# A lesser source gets one line under "Also relevant".
MAIN_SOURCE, TITLED_SOURCE = 0.9, 0.6
MOST_SECTIONS = 5
SECTION_POINTS = 5
WORTH_SPREAD = 0.2  # how far below its source's weight a point may be
MOST_ASIDES = 4
MOST_LOOSE_POINTS = 40
LONGEST_GROUP = 12  # of a longer list or table, only the rows that bear on the question are given


def write(brief: Brief) -> list[DraftBlock]:
    halves = [split_replaced(_trimmed(point)) for point in points_of(brief.statements)]
    current = sorted((now for now, _ in halves if now), key=lambda point: -point.worth)
    sections, asides = _choose(current)
    replaced = [old for _, old in halves if old and old.relevance >= BEARS_ON]
    sections = {title: _shown(its, brief) for title, its in sections.items()}
    drafts = _set_out(sections, _shown(asides, brief), _shown(replaced, brief))
    return _within(brief.max_tokens, list(drafts))


def _shown(points: list[Point], brief: Brief) -> list[Point]:
    """What is withheld is dropped only after the choice, so that nothing worse takes its place."""
    kept = ([each for each in point.statements if each.memory.pk not in brief.withheld] for point in points)
    return [Point(statements) for statements in kept if statements]


def _trimmed(point: Point) -> Point:
    if len(point.statements) <= LONGEST_GROUP:
        return point
    floor = min(point.relevance, max(BEARS_ON, point.relevance - WORTH_SPREAD))
    return Point([each for each in point.statements if each.relevance >= floor])


def _choose(points: list[Point]) -> tuple[dict[str, list[Point]], list[Point]]:
    """Sections by title, the best source first, and the asides. Notes and chat share the title ""."""
    by_title = defaultdict(list)
    for point in points:
        by_title[point.title].append(point)
    weights = {
        title: _weight(its) for title, its in by_title.items() if max(it.relevance for it in its) >= BEARS_ON
    }
    chosen: list[Point] = []
    sections: dict[str, list[Point]] = {}
    asides: list[Point] = []
    for title in sorted(weights, key=lambda title: -weights[title]):
        its = by_title[title]
        share = TITLED_SOURCE if its[0].statements[0].is_titled_for_it else MAIN_SOURCE
        if not title:
            sections[title] = _take(
                [each for each in its if each.relevance >= BEARS_ON], MOST_LOOSE_POINTS, chosen
            )
        elif weights[title] >= share * max(weights.values()) and len(sections) < MOST_SECTIONS:
            floor = max(BEARS_ON, weights[title] - WORTH_SPREAD)
            # What a main source concludes is wanted, even where its words are not the question's.
            wanted = [each for each in its if each.worth >= (BEARS_ON if each.concludes else floor)]
            settled = [each for each in wanted if not each.is_unsettled]
            sections[title] = _take(settled or wanted, SECTION_POINTS, chosen)
        elif len(asides) < MOST_ASIDES:
            asides += _take([each for each in its if _is_aside(each)], 1, chosen)
    return {title: its for title, its in sections.items() if its}, asides


def _is_aside(point: Point) -> bool:
    """It will be read apart from its source, so it must make sense alone."""
    stands_alone = point.layouts[0].kind in ("sentence", "row") and not (point.dangles or point.is_unsettled)
    return stands_alone and min(point.relevance, point.worth) >= BEARS_ON


def _weight(points: list[Point]) -> float:
    """A source that keeps to the question outweighs one that touches it once."""
    scores = sorted((each.relevance for point in points for each in point.statements), reverse=True)[:3]
    return sum(scores) / len(scores)


def _take(points: list[Point], most: int, chosen: list[Point]) -> list[Point]:
    taken: list[Point] = []
    for point in points:
        if len(taken) < most and not any(point.repeats(other) for other in chosen):
            taken.append(point)
            chosen.append(point)
    return taken


def _set_out(
    sections: dict[str, list[Point]], asides: list[Point], replaced: list[Point]
) -> Iterator[DraftBlock]:
    for position, (title, points) in enumerate(sections.items()):
        if title:
            yield DraftBlock(blocks.heading(title), [each.statements[0] for each in points[:1]])
            # The newest source first; within it, its conclusions, then the rest in its own order.
            points.sort(key=lambda point: (not point.concludes, point.place))
            points.sort(key=lambda point: point.said_at, reverse=True)
        elif position:
            yield DraftBlock(blocks.heading("From notes and conversations"))
        yield from (_block(point, as_item=not title) for point in points)
    if asides:
        yield DraftBlock(blocks.heading("Also relevant"))
        yield from (_block(point, point.title) for point in asides)
    if replaced:
        yield DraftBlock(blocks.heading("Earlier"))
        for point in sorted(replaced, key=lambda point: point.said_at, reverse=True):
            yield _block(point, f"As of {spoken_day(point.said_at)}" if point.said_at != LONG_AGO else "")


def _block(point: Point, label: str = "", *, as_item: bool = False) -> DraftBlock:
    text = blocks.markdown(point.layouts)
    is_plain = point.layouts[0].kind in ("sentence", "field")
    if label:
        gap = " " if is_plain or point.layouts[0].lead else "\n\n"
        text = f"**{blocks.escape(label)}:**{gap}{text}"
    return DraftBlock(f"- {text}" if as_item and is_plain else text, point.statements)


def _within(room: int, drafts: list[DraftBlock]) -> list[DraftBlock]:
    """The blocks that fit, without a heading that has nothing left beneath it."""
    kept: list[DraftBlock] = []
    heading: list[DraftBlock] = []
    for draft in drafts:
        if is_heading(draft.text):
            heading = [draft]
        elif (size := sum(count_tokens(each.text) + 1 for each in (*heading, draft))) <= room:
            kept += [*heading, draft]
            heading, room = [], room - size
    return kept
