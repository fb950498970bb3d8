"""Read a workbook as Markdown: what its sheets show, with each value's signs and units."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import BytesIO
from typing import IO, Any

from openpyxl import load_workbook
from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.utils import range_boundaries
from openpyxl.worksheet._reader import WorkSheetParser

from banks.errors import TooLarge
from banks.input import limits
from memory.formats import markup_limits, tables
from memory.formats.grids import MAX_CELLS, SAME_AS_LEFT, check_cells
from memory.formats.number_formats import shown
from memory.formats.text_budget import TextBudget
from memory.text.rendering import literal
from memory.text.scripts import lowered, raised

SHEET_MEMBER = re.compile(r"xl/worksheets/[^/]+\.xml")
MAX_COLUMNS = 16_384  # as in Excel
MAX_ROW_TAGS = 100_000
MAX_SHEET_TAGS = 3 * MAX_CELLS


@dataclass
class Outline:
    """What a sheet says of its cells before or after them, and so cannot be read along with them."""

    merges: dict[int, list[tuple[int, int, int]]] = field(default_factory=lambda: defaultdict(list))
    hidden_columns: set[int] = field(default_factory=set)
    is_filtered: bool = False
    tags: int = 0
    outer_tags: int = 0  # outside rows, where openpyxl keeps them all
    row_tags: int | None = None

    def read(self, file: IO[bytes]) -> "Outline":
        parser = markup_limits.new_parser()
        parser.StartElementHandler, parser.EndElementHandler = self.open, self.close
        while piece := file.read(limits.MEGABYTE):
            seen = self.tags
            parser.Parse(piece)
            if self.tags == seen and len(piece) == limits.MEGABYTE:
                raise TooLarge("A cell may hold at most 1 MB.")
        return self

    def open(self, tag: str, attributes: dict[str, str]) -> None:
        name = tag.rpartition(":")[2]
        self.tags += 1
        if self.row_tags is not None:
            self.row_tags += 1
        elif name == "row":
            self.row_tags = 0
        else:
            self.outer_tags += 1
            self.note(name, attributes)
        is_past = self.tags > MAX_SHEET_TAGS or self.outer_tags > markup_limits.MAX_TAGS
        if is_past or (self.row_tags or 0) > MAX_ROW_TAGS:
            raise TooLarge(f"A sheet may have at most {MAX_SHEET_TAGS:,} tags, and a row {MAX_ROW_TAGS:,}.")

    def close(self, tag: str) -> None:
        if tag == "row" or tag.endswith(":row"):
            self.row_tags = None

    def note(self, name: str, attributes: dict[str, str]) -> None:
        self.is_filtered |= name == "filterColumn"
        if name == "mergeCell":
            left, top, right, bottom = range_boundaries(attributes["ref"])
            if left and top and right and bottom:
                self.merges[top].append((left, right, bottom))
        elif name == "col" and _is_hidden(attributes):
            columns = range(int(attributes["min"]), min(int(attributes["max"]), MAX_COLUMNS) + 1)
            self.outer_tags += len(columns)
            self.hidden_columns.update(columns)


def as_markdown(data: bytes) -> str:
    markup_limits.check_office(data, markup_limits.MAX_WORKBOOK_TAGS, SHEET_MEMBER.fullmatch)
    with zipfile.ZipFile(BytesIO(data)) as archive:
        names = filter(SHEET_MEMBER.fullmatch, archive.namelist())
        outlines = {name: Outline().read(archive.open(name)) for name in names}
    book = load_workbook(BytesIO(data), read_only=True, data_only=True, rich_text=True, keep_links=False)
    sections: list[str] = []
    budget = TextBudget()
    shown_sheets = {
        sheet._worksheet_path: sheet for sheet in book.worksheets if sheet.sheet_state == "visible"
    }
    for path, sheet in shown_sheets.items():
        outline = outlines.get(path) or Outline().read(sheet._get_source())
        if table := tables.as_markdown(_rows(sheet, outline), budget):
            is_named = not re.fullmatch(r"Sheet ?\d*", sheet.title)
            sections.append(f"## {literal(sheet.title)}\n\n{table}" if is_named or sections else table)
    return "\n\n".join(sections)


def _is_hidden(attributes: dict[str, str]) -> bool:
    """A group that is folded away is not: its reader is shown that it is there."""
    return attributes.get("hidden") in ("1", "true") and attributes.get("outlineLevel", "0") == "0"


def _rows(sheet: Any, outline: Outline) -> Iterator[list[str]]:
    """By openpyxl's parser, since its own rows tell neither what is hidden nor how a cell's words are set."""
    book, last = sheet.parent, 0
    formats = (book.epoch, book._date_formats, book._timedelta_formats)
    parser = WorkSheetParser(sheet._get_source(), sheet._shared_strings, True, *formats, rich_text=True)
    merged: dict[int, tuple[str, int]] = {}  # by column: a text, and the last row that has it
    count = 0
    for number, found in parser.parse():
        cells = [ReadOnlyCell(sheet, **cell) for cell in found if cell["value"] is not None]
        texts = {cell.column: _cell_text(cell) for cell in cells}
        merged = {column: held for column, held in merged.items() if held[1] >= number} if cells else merged
        for left, right, bottom in outline.merges.pop(number, []):
            check_cells(count := count + right - left + 1)
            if text := texts.get(left):
                merged |= dict.fromkeys(range(left + 1, right + 1), (SAME_AS_LEFT, bottom)) | {
                    left: (text, bottom)
                }
        texts |= {column: text for column, (text, _) in merged.items()} if cells else {}
        if number > last + 1:
            yield []
        last = number
        is_hidden = _is_hidden(parser.row_dimensions.pop(str(number), {})) and not outline.is_filtered
        check_cells(count := count + len(texts) * is_hidden)
        if not is_hidden:
            columns = range(1, max(texts, default=0) + 1)
            row = [texts.get(column, "") for column in columns if column not in outline.hidden_columns]
            yield tables.BoldRow(row) if cells and all(cell.font.b for cell in cells) else row


def _cell_text(cell: Any) -> str:
    if not isinstance(cell.value, CellRichText):
        return _styled(shown(cell.value, cell.number_format), cell.font)
    return "".join(_styled(str(run), getattr(run, "font", cell.font)) for run in cell.value)


def _styled(text: str, font: Any) -> str:
    text = literal(text)
    if font.vertAlign in ("superscript", "subscript"):
        text = raised(text) if font.vertAlign == "superscript" else lowered(text)
    return re.sub(r"\S(?:.*\S)?", r"~~\g<0>~~", text) if font.strike else text
