"""Write a page: the answer, then a section for each subject that bears on it, then what was replaced."""

from collections import defaultdict
from heapq import nlargest

from knowledge.refresh.engines.contract import DraftBlock, WritingTask
from knowledge.refresh.engines.local.outline import Outline, set_out
from knowledge.statements import MIN_PAGE_RELEVANCE
from knowledge.statements.points import Point, points_of, split_replaced
from memory.text.terms import terms_of

# The share of the best subject's weight that earns a section; less, when its heading names the topic.
# A lesser subject gets one entry under "Also relevant".
MAIN_SUBJECT, TITLED_SUBJECT = 0.9, 0.6
MAX_SECTIONS = 5
SECTION_POINTS, CHAPTER_POINTS = 6, 16  # the second for a chapter that is about the very topic
MAX_CONTEXT_POINTS = 2  # points of a section's context and consequences
WORTH_SPREAD = 0.2  # how far below its subject's weight a point may be
MAX_ASIDES = 4
MAX_LOOSE_POINTS = 40
MAX_GROUP_SIZE = 12  # of a longer list or table, only the rows that bear on the question are given
MAX_ANSWER_LENGTH = 300  # characters; a longer sentence is a worse opening
# What makes a point a better opening: to name the topic briefly, to change what an older source said, to
# be the page's opening already, and to be its chapter's.
PLAIN, NEWS, INCUMBENT, OPENS = 0.15, 0.3, 0.15, 0.4


def write(task: WritingTask) -> list[DraftBlock]:
    current, replaced = split_replaced([_trimmed(point) for point in points_of(task.statements)])
    points = [point for point in current if not point.is_filler]
    outline = _choose(sorted(points, key=lambda point: -point.worth), task.question)
    outline.replaced = [point for point in replaced if point.is_relevant]
    _lead_with_answer(outline, task)
    return set_out(outline, task)


def _trimmed(point: Point) -> Point:
    if len(point.statements) <= MAX_GROUP_SIZE:
        return point
    floor = min(point.relevance, max(MIN_PAGE_RELEVANCE, point.relevance - WORTH_SPREAD))
    return Point([statement for statement in point.statements if statement.relevance >= floor])


def _choose(points: list[Point], question: str) -> Outline:
    """The weightiest subject first. Chapters of one name are one subject, whichever document has them."""
    subjects = defaultdict(list)
    for point in points:
        subjects[point.subject.casefold()].append(point)
    relevant = [group for group in subjects.values() if any(point.is_relevant for point in group)]
    relevant.sort(key=_weight, reverse=True)
    outline, said = Outline(), list[Point]()
    for group in relevant:
        share = TITLED_SUBJECT if group[0].statements[0].title_names_topic else MAIN_SUBJECT
        if not group[0].subject:
            taken = _take([point for point in group if point.is_relevant], MAX_LOOSE_POINTS, said)
            outline.sections.append(taken)
        elif _weight(group) >= share * _weight(relevant[0]) and len(outline.sections) < MAX_SECTIONS:
            outline.sections.append(_section(group, said, question))
        elif len(outline.asides) < MAX_ASIDES and (aside := _aside(group, said)):
            outline.asides.append(aside)
    outline.sections = [section for section in outline.sections if section]
    return outline


def _weight(points: list[Point]) -> float:
    """A subject that keeps to the question outweighs one that touches it once."""
    scores = nlargest(3, (statement.relevance for point in points for statement in point.statements))
    return sum(scores) / len(scores)


def _section(points: list[Point], said: list[Point], question: str) -> list[Point]:
    is_asked_about = set(terms_of(points[0].subject)) <= set(terms_of(question))
    if is_asked_about and not any(point.surrounds for point in points):
        whole = [point for point in points if not point.is_unsettled]
        return _coherent(_take(whole, CHAPTER_POINTS, said), points, said)
    floor = max(MIN_PAGE_RELEVANCE, _weight(points) - WORTH_SPREAD)
    # What a main source concludes is wanted, even where its words are not the question's.
    wanted = [
        point
        for point in points
        if point.is_relevant and point.worth >= (MIN_PAGE_RELEVANCE if point.concludes else floor)
    ]
    wanted = [point for point in wanted if not point.is_unsettled] or wanted
    spare = [point for point in wanted if point.surrounds][MAX_CONTEXT_POINTS:]
    taken = _take([point for point in wanted if point not in spare] or points[:1], SECTION_POINTS, said)
    return _coherent(taken, points, said)


def _coherent(taken: list[Point], points: list[Point], said: list[Point]) -> list[Point]:
    """Add what goes on from a chosen point, and drop what would lean on words that are not there."""
    kept: list[Point] = []
    for point in sorted(points, key=lambda point: point.place):
        last = kept[-1] if kept and point.follows(kept[-1]) and point.part == kept[-1].part else None
        if last and (_is_unfinished(last) or (last.tells_of_change and _tells_when(point))):
            is_kept = True
        elif point.dangles and last:
            is_kept = point in taken or (point.concludes and not point.is_unsettled)
        else:
            is_kept = point in taken and (not point.dangles or point.worth > point.relevance + WORTH_SPREAD)
        if is_kept:
            kept.append(point)
    kept = [
        point for point in kept if not _is_unfinished(point) or any(other.follows(point) for other in kept)
    ]
    said += [point for point in kept if point not in taken]
    return kept or taken[:1]


def _is_unfinished(point: Point) -> bool:
    return point.kind in ("sentence", "field") and point.layouts[0].body.endswith(":")


def _tells_when(point: Point) -> bool:
    return point.kind == "sentence" and point.statements[0].memory.occurred_start is not None


def _stands_alone(point: Point) -> bool:
    is_whole = point.kind == "sentence" or (point.kind != "code" and bool(point.layouts[0].lead))
    is_whole |= point.kind == "row" or not point.subject
    adds_on = bool(point.subject) and "also" in point.opening.split()[:3]
    return is_whole and not (adds_on or point.dangles or point.is_unsettled or _is_unfinished(point))


def _aside(points: list[Point], said: list[Point]) -> list[Point]:
    """It is read apart from its source. Where it is only background, what was decided comes with it."""
    alone = [point for point in points if point.kind in ("sentence", "row") and _stands_alone(point)]
    relevant = [
        point
        for point in alone
        if point.names_topic and min(point.relevance, point.worth) >= MIN_PAGE_RELEVANCE
    ]
    aside = _take(relevant, 1, said)
    if aside and aside[0].surrounds and aside[0].kind == "sentence":
        decided = [point for point in alone if point.concludes and point.kind == "sentence"]
        aside += _take(sorted(decided, key=lambda point: point.place), 1, said)
    return sorted(aside, key=lambda point: point.place)


def _take(points: list[Point], most: int, said: list[Point]) -> list[Point]:
    taken: list[Point] = []
    for point in points:
        if len(taken) < most and not any(point.repeats(other) for other in said):
            taken.append(point)
            said.append(point)
    return taken


def _lead_with_answer(outline: Outline, task: WritingTask) -> None:
    """Move the point that answers best to the top, with the rest of its thought."""
    leading = {statement.key for block in task.page[:1] for statement in block.statements}
    asked = set(terms_of(task.question)) - {"know"}

    def fitness(point: Point, section: list[Point]) -> float:
        is_plain = point.names_topic and len(point.opening) <= MAX_ANSWER_LENGTH
        is_news = point.tells_of_change and any(other.said_at < point.said_at for other in section)
        is_leading = any(statement.key in leading for statement in point.statements)
        # Asked only about its subject, a chapter is best opened where its author opened it.
        is_first = asked <= set(terms_of(point.subject)) and not any(map(point.follows, section))
        opens = OPENS * (is_first and not point.part)
        return point.worth + PLAIN * is_plain + NEWS * is_news + INCUMBENT * is_leading + opens

    fit = [
        (point, section)
        for section in outline.sections
        for point in section
        if _stands_alone(point) and not point.surrounds
    ]
    if not fit:
        return
    best, home = max(fit, key=lambda pair: fitness(*pair))
    answer, in_order = [best], sorted(home, key=lambda point: point.place)
    before = next((point for point in in_order if best.follows(point) and point.part == best.part), None)
    if before and best.subject and _stands_alone(before) and before.relevance >= best.relevance - PLAIN:
        answer.insert(0, before)  # an author opens with what matters most
    for point in in_order:
        if point.dangles and point.follows(answer[-1]):
            answer.append(point)
    outline.answer = answer
    rest = [point for point in home if point not in answer]
    outline.sections = [rest, *(section for section in outline.sections if section is not home)]
