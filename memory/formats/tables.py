"""Set out tables and data as Markdown, so that each row can stand alone under its header."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import Any

from banks.input import limits
from memory.formats import headers
from memory.formats.footnotes import DEFINITION
from memory.formats.grids import SAME_AS_LEFT, check_cells, filled_in
from memory.formats.text_budget import TextBudget
from memory.text.rendering import literal

# A row's cells, joined by tabs to save memory. An empty one is a gap.
Line = str

PIPE = re.compile(r"(?<!\\)(\\*)\|")  # with the backslashes before it, which are escaped too
UNIT = re.compile(r"[$£€¥%]|°[CF]|[(\[][^\d()]{1,12}[)\]]|[kcm]?[gm]|EUR|USD|GBP")
BOLD = "\x02"  # ends the line of a row that is set in bold
ROWS_COMPARED = 8
MIN_STACKED = 3


class BoldRow(list[str]):
    """A row that is set as headers are."""


def as_markdown(rows: Iterable[Sequence[str]], budget: TextBudget) -> str:
    """A sheet's rows as tables, without blank rows and columns. Its titles and notes become paragraphs."""
    lines: list[Line] = []
    cell_count, read = 0, TextBudget()
    for row in rows:
        check_cells(cell_count := cell_count + max(len(row), 1))
        if (line := _line(row, read)) or (lines and lines[-1]):
            lines.append(line + BOLD * bool(line and isinstance(row, BoldRow)))
    blocks = [own for block in _stacked(lines) for side in _side_by_side(block) for own in _stacked(side)]
    return "\n\n".join(_titled_table(block, budget, is_one_of_many=len(blocks) > 1) for block in blocks)


def one_table(rows: Iterable[Sequence[str]], budget: TextBudget, *, has_header: bool | None) -> str:
    """A table whose edges are known. `has_header` is None where its source does not say."""
    read = TextBudget()
    lines = [own for row in rows if (line := _line(row, read)) for own in _unstacked(line)]
    titles: list[str] = []
    while len(lines) > 1 and _is_across(lines[0]) and len(titles) < ROWS_COMPARED:
        titles.append(_split(lines.pop(0))[0])
    table = _table(lines, budget, has_header) if lines else ""
    return "\n\n".join(filter(None, [_lead(", ".join(titles)), table]))


def _line(row: Iterable[str], budget: TextBudget) -> Line:
    cells = []
    for cell in row:
        cells.append(text := "<br>".join(filter(None, (" ".join(own.split()) for own in cell.splitlines()))))
        budget.spend(text and f"| {text} ")
    line = "\t".join(cells).rstrip()
    return line if line.strip(f"\t{SAME_AS_LEFT}") else ""


def _unstacked(line: Line) -> list[Line]:
    """Part rows that are typed into one: labels in a cell, and as many figures in each cell beside it."""
    if line.count("<br>") < 2 * (MIN_STACKED - 1):
        return [line]
    labels, *columns = (cell.split("<br>") for cell in _split(line))
    units = [
        own.pop(0) if len(own) > len(labels) and UNIT.fullmatch(own[0].strip("*")) else "" for own in columns
    ]
    are_figures = all(headers.kind_of(cell) in ("", "number") for own in columns for cell in own)
    if len(labels) < MIN_STACKED or not are_figures or {len(own) for own in columns} != {len(labels)}:
        return [line]
    unit_row = ["\t".join(["", *(unit.strip("*") for unit in units)]).rstrip()] if any(units) else []
    return [*unit_row, *map("\t".join, zip(labels, *columns, strict=True))]


def _split(line: Line) -> list[str]:
    return line.removesuffix(BOLD).split("\t")


def _cells(line: Line) -> dict[int, str]:
    """The cells that have a text of their own, by column."""
    return {column: cell for column, cell in enumerate(_split(line)) if cell and cell != SAME_AS_LEFT}


def _is_across(line: Line, width: int = 0) -> bool:
    """Whether it is one merged cell."""
    return len(_cells(line)) == 1 and 1 + line.count(SAME_AS_LEFT) >= max(2, width, len(_split(line)))


def _stacked(lines: list[Line]) -> Iterator[list[Line]]:
    """Cut where a new header follows a gap, or a gap and its title."""
    start = 0
    header = after_gap = None  # the numbers of lines
    for number, line in enumerate(lines):
        if not line:
            after_gap = after_gap or number + 1
        elif (after_gap or header is None or line.endswith(BOLD)) and len(_cells(line)) > 1:
            if header is None or _is_new_header(lines, start, header, after_gap or number, number):
                if header is not None:
                    yield lines[start : after_gap or number]
                    start = after_gap or number
                header = number
            after_gap = None
    if any(lines[start:]):
        yield lines[start:]


def _is_new_header(lines: list[Line], start: int, header: int, title: int, number: int) -> bool:
    row, below = _split(lines[number]), "".join(lines[number + 1 : number + 2])
    body = [line for line in lines[max(header + 1, title - ROWS_COMPARED) : title] if len(_cells(line)) > 1]
    if not (body and below and headers.is_header(list(_cells(lines[number]).values()))):
        return False
    if (start < header and title < number) or (lines[number].endswith(BOLD) and not below.endswith(BOLD)):
        return True
    above = [_split(line) for line in (lines[header], *body)]
    return not lines[title - 1] and row != above[0] and headers.starts_table(row, above, _split(below))


def _side_by_side(lines: list[Line]) -> list[list[Line]]:
    """Cut at blank columns, where each side has the look of a table of its own."""
    used = sorted({column for line in lines for column in _cells(line)})
    runs = [[column for _, column in run] for _, run in groupby(enumerate(used), lambda at: at[1] - at[0])]
    if len(runs) < 2 or min(map(len, runs)) < 2:
        return [lines]
    check_cells(len(runs) * len(lines))
    sides: list[list[Line]] = [[] for _ in runs]
    for line, cells in ((line, _split(line)) for line in lines):
        for side, run in zip(sides, runs, strict=True):
            own = "\t".join(cells[run[0] : run[-1] + 1]).rstrip()
            side.append(own + BOLD * bool(own and line.endswith(BOLD)))
    return sides if all(_are_apart(*pair) for pair in pairwise(sides)) else [lines]


def _are_apart(left: list[Line], right: list[Line]) -> bool:
    """They end on different rows, repeat a name, or each have words first and figures after."""
    ours, theirs = ([_split(line) for line in side if len(_cells(line)) > 1] for side in (left, right))
    if len(ours) < 2 or len(theirs) < 2:
        return False
    kinds = [[headers.kind_of(cell) for cell in rows[1]] for rows in (ours, theirs)]
    are_whole = all(own[0] == "text" and {"number", "date"} & set(own) for own in kinds)
    heights = {max(number for number, line in enumerate(side) if line) for side in (left, right)}
    return are_whole or len(heights) > 1 or bool(set(ours[0]) & set(theirs[0]) - {""})


def _titled_table(block: list[Line], budget: TextBudget, *, is_one_of_many: bool) -> str:
    lines = list(filter(None, block))
    widest, last = max(len(_cells(line)) for line in lines), _cells(lines[-1])
    top = next(number for number, line in enumerate(lines) if _may_be_header(line, last, widest))
    # As a sentence, so that it is not taken for a heading or a lead-in, which every row would repeat.
    titles = [_sentence(" ".join(_cells(line).values())) for line in lines[:top]]
    if titles and is_one_of_many:  # but here it is what tells the tables' rows apart
        titles[-1] = _lead(titles[-1])
    notes: list[str] = []
    while widest > 1 and len(lines) > top + 1 and len(own := _cells(lines[-1])) == 1:
        if not (DEFINITION.match(note := "".join(own.values())) or note.endswith(".")):
            break
        notes.append(note)
        lines.pop()
    budget.spend("".join(titles + notes))
    return "\n\n".join([*titles, _table(lines[top:], budget, None), *reversed(notes)])


def _may_be_header(line: Line, last: dict[int, str], widest: int) -> bool:
    row = _cells(line)
    lacks_only_corner = 0 < len(row) == widest - 1 and min(row) > min(last, default=0)
    heads_groups = SAME_AS_LEFT in line and len(row) > 1
    return 2 * len(row) > widest or lacks_only_corner or heads_groups or not widest


def _sentence(words: str) -> str:
    words = words.lstrip("#`~ ").rstrip(".:,;")
    return words if words.endswith(("!", "?")) else f"{words}."


def _lead(words: str) -> str:
    return words and f"{words.strip('*').rstrip('.:,;')}:"


def _table(lines: list[Line], budget: TextBudget, has_header: bool | None) -> str:
    """A row that is one merged cell leads in the rows below it."""
    columns = sorted({column for line in lines for column in _cells(line)})
    check_cells(len(columns) * len(lines))

    def cells(line: Line) -> list[str]:
        own = filled_in(_split(line))
        return [own[column] if column < len(own) else "" for column in columns]

    if len(lines) == 1:
        own = list(_cells(lines[0]).values())
        is_pair = len(own) == 2 and headers.is_label(own[0])
        return budget.spend(f"{_lead(own[0])} {own[1]}" if is_pair else "; ".join(own))
    if has_header is None:
        sample = [cells(line) for line in lines[: headers.ROWS_SAMPLED] if not _is_across(line)]
        has_header = _has_header(sample, is_marked=lines[0].endswith(BOLD))
    header, top = [""] * len(columns), int(has_header)
    if has_header:
        header = cells(lines[0])
        while top < min(len(lines) - 1, 3) and _is_subheader(lines[top - 1], lines[top]):
            pairs = zip(header, cells(lines[top]), strict=True)
            header = [
                upper if lower in ("", upper) or upper.endswith(f" {lower}") else f"{upper} {lower}".strip()
                for upper, lower in pairs
            ]
            top += 1
    blocks, repeated = [], [_split(line) for line in lines[:top]]  # as on every printed page
    body = (line for line in lines[top:] if _split(line) not in repeated)
    for is_across, run in groupby(body, lambda line: _is_across(line, len(columns))):
        if is_across:
            blocks += [_lead("".join(_cells(line).values())) for line in run]
        else:
            rows = chain([header, ["---"] * len(columns)], map(cells, run))
            blocks.append("\n".join(_row(row, budget) for row in rows))
    if blocks and not blocks[-1].startswith("|"):
        blocks[-1] = _sentence(blocks[-1])
    return "\n\n".join(blocks) or "; ".join(header)


def _has_header(rows: list[list[str]], *, is_marked: bool) -> bool:
    if len(rows) < 2:
        return True
    is_data = not is_marked and headers.is_data(rows[0], rows[1])
    return not (is_data or headers.has_labels(rows, is_header_marked=is_marked))


def _is_subheader(upper: Line, lower: Line) -> bool:
    """Whether it gives the columns' units, or names those that a merged cell above it spans."""
    names = _split(lower)
    if not names[0] and all(map(UNIT.fullmatch, _cells(lower).values())):
        return True
    spanned = [column for column, cell in enumerate(_split(upper)) if cell == SAME_AS_LEFT]
    are_named = all(column < len(names) and names[column] for column in spanned)
    first = _split(upper)[0]
    is_corner_shared = names[0] in ("", first) or not first
    is_words = headers.is_header(list(dict.fromkeys(_cells(lower).values())))
    return bool(spanned) and are_named and (is_corner_shared or (is_words and len(_cells(upper)) > 1))


def _row(cells: list[str], budget: TextBudget) -> str:
    return budget.spend("| " + " | ".join(PIPE.sub(r"\1\1\\|", cell) for cell in cells) + " |")


def data_as_markdown(value: Any, budget: TextBudget, path: tuple[str, ...] = ()) -> str:
    """Records become a table, and other values a list, each under the keys that lead to it."""
    heading = budget.spend(f"## {' › '.join(path)}\n\n") if path else ""
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        records = [dict(_fields(item, budget)) for item in value]
        header = list(dict.fromkeys(key for record in records for key in record))
        check_cells(len(header) * len(records))
        rows = ([record.get(key, "") for key in header] for record in records)
        return heading + one_table(
            (list(map(literal, row)) for row in chain([header], rows)), budget, has_header=True
        )
    if not isinstance(value, dict):
        items = (_inline(item, budget) for item in (value if isinstance(value, list) else [value]))
        return heading + "\n".join(budget.spend(f"- {item}") for item in items if item)
    if len(path) > limits.NESTING:
        raise RecursionError
    nested = {key: item for key, item in value.items() if _is_nested(item)}
    flat = {key: item for key, item in value.items() if key not in nested}
    own = "\n".join(budget.spend(f"- {key}: {text}") for key, text in _fields(flat, budget))
    below = [data_as_markdown(item, budget, (*path, _inline(key, budget))) for key, item in nested.items()]
    return "\n\n".join(filter(None, [own and heading + own, *below]))


def _is_nested(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) for item in items)


def _fields(record: dict[str, Any], budget: TextBudget, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each value under its full name. The outer keys are counted, since every field repeats them."""
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, budget, f"{prefix}{_inline(key, budget)} ")
        elif text := _inline(value, budget):
            yield budget.spend(prefix) + _inline(key, budget), text


def _inline(value: Any, budget: TextBudget) -> str:
    if isinstance(value, list):
        return ", ".join(filter(None, (_inline(item, budget) for item in value)))
    if isinstance(value, dict):
        return f"({', '.join(f'{key}: {text}' for key, text in _fields(value, budget))})"
    return " ".join(value.split()) if isinstance(value, str) else "" if value is None else json.dumps(value)
