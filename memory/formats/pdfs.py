"""Read a PDF as Markdown: paragraphs, headings and tables, without what every page repeats."""

import json
import re
import subprocess
import sys
import tempfile
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

from banks.errors import Refusal, TooLarge
from memory.formats import headers, pdf_contents, pdf_words, tables
from memory.formats.footnotes import DEFINITION
from memory.formats.grids import SAME_AS_LEFT
from memory.formats.pdf_contents import Block
from memory.formats.pdf_layout import MARKER, Cell, Run, Table, blocks_of, cells_by_column, columns_of
from memory.formats.pdf_words import Word
from memory.formats.text_budget import TextBudget
from memory.text.rendering import literal
from memory.text.scripts import raised
from memory.text.segments import NOTE_MARK

Page = tuple[float, list[Word]]  # its height, and its words
Margin = tuple[str, int]  # a line without its page number, and how far down it stands

MAX_CHARACTERS = 5_000_000
MARGIN = 0.09  # of a page's height, where its running header and footer stand
WIDE_MARGIN = 0.17  # where a page number may stand, alone below the text
MAX_COVER_WORDS = 60
MIN_HEADING_SIZE = 1.15  # times that of the text
MAX_HEADING_LENGTH = 120
PAGE_NUMBER = re.compile(
    r"^\d{1,3}(?= |$)|(?:\bpage \d+|(?<!\S)(?:\d{1,3}|(?-i:[ivx]{1,5})))(?: ?(?:/|of) ?\d+)?(?: [-–])?$",
    re.IGNORECASE,
)
# LaTeX heads a page with its place, which differs on each: "CHAPTER 2. FEES  2.1. LATE FEES".
PLACE = re.compile(r"[A-Z]+ [\dA-Z]{1,2}\. [^a-z]{1,100} [\dA-Z]{1,2}\.\d+\. [^a-z]{1,100}")
CHAPTER = re.compile(r"[^\W\d]+ (?:\d{1,2}|[A-Z]|[IVX]{1,5})")
NOTE_NUMBER = re.compile(r"^(\d{1,2})[.)]? (?=[A-Z])", re.MULTILINE)
BULLET = re.compile(r"^[•◦▪‣●○■\uf0a7\uf0b7]\s*")
LIGATURE = re.compile("[\ufb00-\ufb06]")
LINES_OF_A_SENTENCE = re.compile(r"(?<=[a-z,-])(?<=.{51})\n\n(?=[a-z])")


@dataclass
class Document:
    blocks: list[Block] = field(default_factory=list)
    has_cover: bool = False
    sizes: Counter[float] = field(default_factory=Counter)  # how many characters have each
    running: dict[Margin, str] = field(default_factory=dict)  # headers and footers, each said once at the end

    def add_page(self, words: list[Word]) -> None:
        first = len(self.blocks)
        self.has_cover = self.has_cover if first else len(words) <= MAX_COVER_WORDS
        for number, block in enumerate(blocks_of(words)):
            if isinstance(block, Table):
                self.add_table(block, opens_page=number == 0)
            else:
                self.blocks += [(round(lines[0].size), _paragraph(lines)) for lines in _paragraphs(block)]
        for word in words:
            self.sizes[round(word.size)] += len(word.text)
        self.raise_note_numbers(first)

    def raise_note_numbers(self, first: int) -> None:
        """A footnote's own number may stand on its line. It is known by the page's marks, and small type."""
        marks = {mark["label"] for mark in NOTE_MARK.finditer(str(self.blocks[first:]))}
        usual = max(self.sizes, key=self.sizes.__getitem__, default=0)

        def as_mark(number: re.Match[str]) -> str:
            return f"{raised(number[1])} " if raised(number[1]) in marks else number[0]

        for at, block in enumerate(self.blocks[first:], first):
            if isinstance(block, tuple) and block[0] < usual:
                self.blocks[at] = block[0], NOTE_NUMBER.sub(as_mark, block[1])

    def without_margins(self, page: Page, following: Page) -> list[Word]:
        """Leave out page numbers, and lines in the margins that other pages have too."""
        lines, (_, words) = _margins(page), page
        repeated, bases = _margins(following).keys() | self.running.keys(), {base for _, base in lines}
        inner = [word.base for word in words if round(word.base) not in bases]
        left_out = set()
        for (text, base), own in lines.items():
            is_apart = inner and not min(inner) - 2 * own[0].size < base < max(inner) + 2 * own[0].size
            is_title = own[0] is words[0] and not self.blocks
            if is_apart and ((text, base) in repeated or not text):
                self.running.setdefault((text, base), "" if is_title else text)
                left_out |= set() if is_title and text else {base}
        return [word for word in words if round(word.base) not in left_out]

    def add_table(self, table: Table, *, opens_page: bool) -> None:
        columns, rows = columns_of(table.rows), list[list[str]]()
        for row in table.rows:
            texts = [
                _cell_text(cell, end - start)
                for cell, (start, end) in zip(cells_by_column(row, columns), columns, strict=True)
            ]
            if rows and not all(texts) and all(text[:1].islower() for text in texts if text):  # wrapped
                rows[-1] = [_joined(*pair) for pair in zip(rows[-1], texts, strict=True)]
            else:
                rows.append(texts)
        last = self.blocks[-1] if self.blocks else None
        if opens_page and isinstance(last, list) and len(last[0]) == len(columns):
            is_new = len(rows) > 1 and rows[0] != last[0] and headers.starts_table(rows[0], last[:9], rows[1])
            if not is_new:
                last += rows
                return
        if not self.continues_under_label(rows):
            self.blocks.append(rows)

    def continues_under_label(self, rows: list[list[str]]) -> bool:
        """Add rows to the table before, if they have no header and only a group's name stands between."""
        match self.blocks[-2:]:
            case [list() as table, (_, str(label))] if len(table[0]) == len(rows[0]) > 2:
                if not (headers.is_header(rows[0]) or "\n" in label or label.endswith(".")):
                    table += [[label, *[SAME_AS_LEFT] * (len(rows[0]) - 1)], *rows]
                    self.blocks.pop()
                    return True
        return False

    def markdown(self) -> Iterator[str]:
        least = MIN_HEADING_SIZE * max(self.sizes, key=self.sizes.__getitem__, default=0)
        blocks, budget = pdf_contents.without_contents(self.blocks), TextBudget()
        sizes = {
            at: block[0]
            for at, block in enumerate(blocks)
            if isinstance(block, tuple) and block[0] >= least and _may_be_heading(block[1])
        }
        levels, label = _levels(sizes, has_cover=self.has_cover), ""
        for at, block in enumerate(blocks):
            if isinstance(block, list):
                yield from (tables.one_table(rows, budget, has_header=None) for rows in _split(block))
            elif at not in levels:
                yield block[1]
            elif CHAPTER.fullmatch(block[1]) and sizes.get(at + 1, 0) > sizes[at]:
                label += f"{block[1]}. "
            else:
                yield f"{'#' * min(levels[at], 6)} {label}{' '.join(block[1].split())}"
                label = ""
        yield from dict.fromkeys(literal(text) for text in self.running.values() if text)


def _may_be_heading(text: str) -> bool:
    return len(text) <= MAX_HEADING_LENGTH and not text.endswith((".", ","))


def _levels(sizes: dict[int, float], *, has_cover: bool) -> dict[int, int]:
    """Each heading's level, by its size. A cover's title heads them all, though chapters may be larger."""
    has_title = has_cover and 0 in sizes and sizes[0] >= sizes.get(1, 0)
    ranked = sorted({size for at, size in sizes.items() if at or not has_title}, reverse=True)
    ranks = {size: rank for rank, size in enumerate(ranked, 1 + has_title)}
    return {at: ranks[size] if at or not has_title else 1 for at, size in sizes.items()}


def as_markdown(data: bytes) -> str:
    document, characters = Document(), 0
    for page, following in pairwise(chain(_pages(data), [(0.0, [])])):
        characters += sum(len(word.text) + bool(word.space) for word in page[1])
        if characters > MAX_CHARACTERS:
            raise TooLarge(f"A PDF may have at most {MAX_CHARACTERS:,} characters. Split the file.")
        document.add_page(document.without_margins(page, following))
    text = LINES_OF_A_SENTENCE.sub("\n", "\n\n".join(document.markdown()))
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # PDFium gives halves of pairs
    return LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def _pages(data: bytes) -> Iterator[Page]:
    command = [sys.executable, "-P", pdf_words.__file__]
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        with subprocess.Popen(
            command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as reader:
            for line in reader.stdout or ():
                if line.endswith(b"\n"):  # it may have been stopped halfway
                    height, words = json.loads(line)
                    yield height, [Word(*word) for word in words]
    if reader.returncode == pdf_words.ENCRYPTED:
        raise Refusal("The PDF is encrypted. Save a copy without a password.")
    if reader.returncode == pdf_words.TOO_LARGE or reader.returncode < 0:
        raise TooLarge(
            f"A PDF may have at most {pdf_words.MAX_PAGES:,} pages, and a page"
            f" {pdf_words.MAX_PAGE_CHARACTERS:,} characters."
            f" Reading may take {pdf_words.MAX_MEMORY // 1024**3} GB, and"
            f" {pdf_words.MAX_PAGE_SECONDS} seconds a page or {pdf_words.MAX_SECONDS} in all. Split the file."
        )
    if reader.returncode:
        raise ValueError("PDFium cannot read it")


def _margins(page: Page) -> dict[Margin, list[Word]]:
    height, words = page
    lines = defaultdict(list)
    for word in words:
        if 0 < word.base < height and not MARGIN < word.base / height < 1 - MARGIN:
            lines[round(word.base)].append(word)
    for word in words[-1:]:
        is_lowest = all(other.base < word.base - word.size for other in words[:-1])
        if is_lowest and word.base / height > 1 - WIDE_MARGIN and PAGE_NUMBER.fullmatch(word.text):
            lines[round(word.base)] = [word]
    texts = {base: " ".join(word.text for word in own) for base, own in lines.items()}
    texts = {base: "" if PLACE.fullmatch(text) else text for base, text in texts.items()}
    return {(PAGE_NUMBER.sub("", text).strip(" -–|"), base): lines[base] for base, text in texts.items()}


def _paragraphs(lines: list[Run]) -> Iterator[list[Run]]:
    pitches = Counter(round((line.base - above.base) / line.size, 1) for above, line in pairwise(lines))
    usual = min((pitch for pitch, count in pitches.items() if pitch > 0.9 and count > 2), default=1.2)
    paragraph = lines[:1]
    for above, line in pairwise(lines):
        is_next = 0 < line.base - above.base < min(1.25 * usual + 0.1, 2.5) * line.size
        if not is_next or abs(line.size - above.size) > 0.1 * line.size or DEFINITION.match(line.text):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def _paragraph(lines: list[Run]) -> str:
    """A line that happens to open with "#" or ">" is no heading or quotation."""
    return "\n".join(BULLET.sub("- ", re.sub(r"^[#>|=]", r"\\\g<0>", line.text)) for line in lines)


def _cell_text(cell: Cell, width: float) -> str:
    """A line is new, and not wrapped, if it has a marker or opens with a capital that had room above."""
    text = ""
    for above, run in zip([None, *cell], cell, strict=False):
        room = width - (above.right - above.left) if above else 0
        had_room = room > run.words[0].right - run.words[0].left + run.size
        is_new = MARKER.fullmatch(run.words[0].text) or (run.text[:1].isupper() and had_room)
        text = f"{text}\n{BULLET.sub('', run.text)}" if is_new else _joined(text, run.text)
    return text


def _joined(text: str, more: str) -> str:
    return f"{text}\n{more}" if text.endswith("-") else f"{text} {more}".strip()


def _heads_rows(above: list[str], row: list[str], below: list[str]) -> bool:
    """Whether it has words over figures, or ends a column of figures, or has the names that headers have."""
    if list(map(bool, row)) != list(map(bool, below)):
        return False
    kinds = [[headers.kind_of(cell) for cell in own] for own in zip(above, row, below, strict=True)]
    are_figures = [[kind in ("number", "date") for kind in column] for column in kinds if column[1] == "text"]
    is_reshaped = list(map(bool, above)) != list(map(bool, row))
    has_figures = any(under or (over and is_reshaped) for over, _, under in are_figures)
    return has_figures or headers.is_usual_header(row, above, below)


def _split(rows: list[list[str]]) -> Iterator[list[list[str]]]:
    """Cut where another table starts, with no gap to show it."""
    start = 0
    for number in range(2, len(rows) - 1):
        row = rows[number]
        is_named = headers.is_header(row) and all(cell[0].isupper() for cell in row if cell)
        if (
            is_named
            and row != rows[start]
            and number > start + 1
            and _heads_rows(*rows[number - 1 : number + 2])
        ):
            yield rows[start:number]
            start = number
    yield rows[start:]
