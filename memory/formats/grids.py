"""Lay out cells that span columns and rows, so that every value stands under its own header."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from banks.errors import TooLarge

SAME_AS_LEFT = "\x01"  # stands in each further column of a merged cell
MAX_CELLS = 5_000_000
MAX_COLUMN_SPAN = 1000  # as in browsers
HTML_TABLE = re.compile(r"(?<!\\)<table\b(?:(?!</?table\b).)*+</table>", re.DOTALL | re.IGNORECASE)
HTML_ROW = re.compile(r"<tr\b(?:(?!</?tr\b).)*+(?:</tr>)?", re.DOTALL | re.IGNORECASE)
HTML_CELL = re.compile(r"<(t[dh])\b([^<>]*)>((?:(?!</?t[dhr]\b).)*+)", re.DOTALL | re.IGNORECASE)


class Cell(NamedTuple):
    text: str
    columns: int = 1
    rows: int = 1
    is_header: bool = False


def spanning(text: str, columns: object, rows: object, *, is_header: bool) -> Cell:
    """A cell with the spans that its attributes give. No rows means all that are left."""
    across, down = (re.match(r"\s*\d{1,6}", str(span)) for span in (columns, rows))
    width = min(int(across[0]), MAX_COLUMN_SPAN) if across else 1
    return Cell(text, width or 1, (int(down[0]) or MAX_CELLS) if down else 1, is_header)


def spread(rows: Iterable[Iterable[Cell]]) -> Iterator[list[str]]:
    """Each row's text by column. A cell that spans rows is repeated in each."""
    above: dict[int, tuple[str, int]] = {}  # by column: a text, and the last row that has it
    count = 0
    for number, cells in enumerate(rows):
        above = {column: held for column, held in above.items() if held[1] >= number}
        column = 0
        for cell in cells:
            while column in above:
                column += 1
            for step in range(cell.columns):
                above[column + step] = (SAME_AS_LEFT if step else cell.text, number + cell.rows - 1)
            check_cells(count + column)
        width = max(above, default=-1) + 1
        check_cells(count := count + width)
        yield [above.get(column, ("",))[0] for column in range(width)]


def filled_in(row: Iterable[str]) -> list[str]:
    """A row with a merged cell's text in each of its columns."""
    cells: list[str] = []
    for cell in row:
        cells.append("".join(cells[-1:]) if cell == SAME_AS_LEFT else cell)
    return cells


def cells_in_markup(row: str) -> list[Cell]:
    """The cells of a `<tr>` in a Markdown text, where what they hold is Markdown."""
    cells = []
    for name, attributes, text in HTML_CELL.findall(row):
        spans = dict(re.findall(r"(col|row)span=[\"']?(\d+)", attributes.lower()))
        words = " ".join(text.split())
        cells.append(spanning(words, spans.get("col"), spans.get("row"), is_header=name.lower() == "th"))
    return cells


def check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise TooLarge(f"A table may have at most {MAX_CELLS:,} cells. Split the file.")
