"""Set out spreadsheets and data as Markdown, so that each row can stand alone under its header."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time
from io import BytesIO, StringIO
from itertools import chain, islice
from typing import Any

from banks.errors import Refusal, TooLarge
from banks.input import limits
from memory.formats.text_budget import TextBudget

DELIMITERS = "\t;,|"  # the earlier wins a tie: a comma is the likeliest to be part of a value
EXCEL_HINT = re.compile(r'\A"?sep=(.)"?\s*?\n')
FENCE = re.compile(r"\A```\w*|```\s*\Z")  # around a table that was copied from a chat
LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|.+")
PIPE = re.compile(r"(?<!\\)(\\*)\|")  # with the backslashes before it, which are escaped too
ROWS_SAMPLED = 100
SAMPLE_LENGTH = 100_000
MAX_CELLS = 5_000_000


def read_csv(text: str) -> Iterator[list[str]]:
    text = FENCE.sub("", text)
    hint = EXCEL_HINT.match(text)
    text = EXCEL_HINT.sub("\n", text)
    delimiter = hint[1] if hint else max(DELIMITERS, key=lambda mark: _regularity(text, mark))
    lines = (match[0] for match in LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 0
    try:
        for row in reader:
            yield row
            line = reader.line_num
    except csv.Error as error:
        raise Refusal(
            f"The row at line {line + 1} cannot be read ({error}). Check its quotation marks."
        ) from None


def _regularity(text: str, delimiter: str) -> int:
    """How many rows agree on a number of columns. A title above the header misleads csv.Sniffer."""
    rows = csv.reader(StringIO(text[:SAMPLE_LENGTH], newline=""), delimiter=delimiter, skipinitialspace=True)
    return max(Counter(len(row) for row in islice(rows, ROWS_SAMPLED) if len(row) > 1).values(), default=0)


def workbook_as_markdown(data: bytes) -> str:
    """Each sheet as a table. Not by markitdown, which takes a title for the header and rounds numbers."""
    from openpyxl import load_workbook

    sections: list[str] = []
    budget = TextBudget()
    for sheet in load_workbook(BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # many programs state them wrongly
        if table := as_markdown(([_cell_text(cell) for cell in row] for row in sheet.rows), budget):
            is_named = not re.fullmatch(r"Sheet ?\d*", sheet.title)
            sections.append(f"## {sheet.title}\n\n{table}" if is_named or sections else table)
    return "\n\n".join(sections)


def _cell_text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        if cell.number_format.endswith("%"):
            return f"{value * 100:.12g}%"
        if set(cell.number_format) == {"0"} and value == int(value):  # a code with leading zeros
            return f"{int(value):0{len(cell.number_format)}}"
        return f"{value:.15g}"
    return "" if value is None else str(value)


def as_markdown(rows: Iterable[Sequence[str]], budget: TextBudget) -> str:
    """Rows as a table, without blank rows and columns. What stands above the header becomes a paragraph."""
    if not (filled := list(_filled_rows(rows, budget))):
        return ""
    widest, last = max(len(_cells(row)) for row in filled), _cells(filled[-1])
    top = next(number for number, row in enumerate(filled) if _may_be_header(_cells(row), last, widest))
    # As a sentence, so that it is not taken for a heading or a lead-in, which every row would repeat.
    titles = [" ".join(row.split()).lstrip("#`~ ").rstrip(".:") + "." for row in filled[:top]]
    body = [row for row in filled[top + 1 :] if row != filled[top]]  # a header repeated on every page
    if not body:
        return "\n\n".join([*titles, "; ".join(_cells(filled[top]).values())])
    columns = sorted({column for row in filled[top:] for column in _cells(row)})
    _check_cells(len(columns) * len(body))
    lines = []
    for row in chain([_cells(filled[top]), dict.fromkeys(columns, "---")], map(_cells, body)):
        budget.spend("|  " * (len(columns) - len(row)))  # its blank cells
        escaped = (PIPE.sub(r"\1\1\\|", row.get(column, "")) for column in columns)
        lines.append(f"| {' | '.join(escaped)} |")
    return "\n\n".join([*titles, "\n".join(lines)])


def _filled_rows(rows: Iterable[Sequence[str]], budget: TextBudget) -> Iterator[str]:
    """The rows that are not blank, each joined by tabs to save memory. It stops where a limit is passed."""
    cell_count = 0
    for row in rows:
        _check_cells(cell_count := cell_count + max(len(row), 1))
        cells = []
        for cell in row:
            cells.append(text := " ".join(cell.split()))
            budget.spend(text and f"| {text} ")
        if line := "\t".join(cells).rstrip():
            yield line


def _cells(row: str) -> dict[int, str]:
    """The cells that are not blank, by column."""
    return {column: cell for column, cell in enumerate(row.split("\t")) if cell}


def _may_be_header(row: dict[int, str], last: dict[int, str], widest: int) -> bool:
    lacks_only_corner = len(row) == widest - 1 and min(row) > min(last)
    return 2 * len(row) > widest or lacks_only_corner


def _check_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise TooLarge(f"A table may have at most {MAX_CELLS:,} cells. Split the file.")


def data_as_markdown(value: Any, budget: TextBudget, path: tuple[str, ...] = ()) -> str:
    """Records become a table, and other values a list, each under the keys that lead to it."""
    heading = budget.spend(f"## {' › '.join(path)}\n\n") if path else ""
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        records = [dict(_fields(item, budget)) for item in value]
        header = list(dict.fromkeys(key for record in records for key in record))
        _check_cells(len(header) * len(records))
        rows = ([record.get(key, "") for key in header] for record in records)
        return heading + as_markdown(chain([header], rows), budget)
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
