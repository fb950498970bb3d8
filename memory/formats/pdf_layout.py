"""Find the lines and tables of a PDF's page, from where its words stand and the order of their drawing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from memory.formats.pdf_words import Word
from memory.text.rendering import TAG_START, literal
from memory.text.scripts import lowered, raised

# Distances are in ems, the size of the type.
MIN_GAP = 0.15
WIDE_GAP = 0.9
MAX_LINE_PITCH = 1.7
MAX_ROW_GAP = 4
LINES_COMPARED = 4
MAX_COLUMNS = 60
LEADER = re.compile(r" ?(?:\. ?){8,}")  # as in a table of contents
MARKER = re.compile(r"[•◦▪‣●○■☐☑☒*–\uf0a7\uf0b7-]|\(?(?:\d{1,3}|[a-z]|[ivx]+)[.)]")


@dataclass(frozen=True)
class Run:
    """Words that follow each other on one line."""

    words: list[Word]

    @cached_property
    def main(self) -> Word:
        """A word that is neither raised nor lowered."""
        return max(self.words, key=lambda word: round(word.size))

    @cached_property
    def left(self) -> float:
        return min(word.left for word in self.words)

    @cached_property
    def right(self) -> float:
        return max(word.right for word in self.words)

    @property
    def base(self) -> float:
        return self.main.base

    @property
    def size(self) -> float:
        return self.main.size

    @cached_property
    def text(self) -> str:
        pieces = []
        for before, word in pairwise([self.words[0], *self.words]):
            text, rise = TAG_START.sub(r"\\<", literal(word.text)), (self.base - word.base) / self.size
            if abs(rise) > 0.12 and word.size < 0.9 * self.size:
                text = raised(text) if rise > 0 else lowered(text)
            is_spaced = word.space or word.left - before.right > MIN_GAP * self.size
            is_spaced = word.space == " " if rise > 0.12 or word.text in (",", ".") else is_spaced
            pieces.append(" " * bool(is_spaced) + (f"~~{text}~~" if word.is_struck else text))
        return LEADER.sub(" … ", "".join(pieces)).replace("~~ ~~", " ").strip()


Cell = list[Run]  # its lines
Row = list[Cell]


@dataclass(frozen=True)
class Table:
    rows: list[Row]


def blocks_of(words: list[Word]) -> Iterator[Table | list[Run]]:
    """Each table, and what stands between as its lines."""
    waiting: list[Word] = []
    for rows in _aligned(_rows(list(_pieces(_lines(words))))):
        if _is_table(rows):
            yield from [_lines(waiting)] if waiting else []
            yield Table(rows)
            waiting = []
        else:
            waiting += [word for row in rows for cell in row for run in cell for word in run.words]
    yield from [_lines(waiting)] if waiting else []


def _lines(words: list[Word]) -> list[Run]:
    lines: list[list[Word]] = []
    for before, word in zip([None, *words], words, strict=False):
        if before and abs(word.base - before.base) < 0.6 * max(word.size, before.size):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [Run(line) for line in lines]


def _pieces(lines: list[Run]) -> Iterator[Run]:
    """Cut lines at wide gaps, and at narrow ones that run down through the lines around them."""
    gaps = [list(_gaps(line))[:MAX_COLUMNS] for line in lines]
    for number, line in enumerate(lines):
        near = gaps[max(0, number - LINES_COMPARED) : number] + gaps[number + 1 : number + 1 + LINES_COMPARED]
        cuts = []
        for at, start, end in gaps[number]:
            is_wide = end - start > WIDE_GAP * line.size
            through = (b - a for other in near for _, a, b in other if a < end and start < b)
            if is_wide or sum(1 + (width > WIDE_GAP * line.size) for width in through) > 1:
                cuts.append(at)
        yield from (Run(line.words[start:end]) for start, end in pairwise([0, *cuts, len(line.words)]))


def _gaps(line: Run) -> Iterator[tuple[int, float, float]]:
    """Where words stand further apart than a space would put them: a word's number, and the gap's edges."""
    if LEADER.search(" ".join(word.text for word in line.words)):
        return
    widths = [(word.left - before.right) / line.size for before, word in pairwise(line.words)]
    spaces = sorted(width for width in widths if MIN_GAP < width < 2 * WIDE_GAP)
    is_justified = len(spaces) > 4 and spaces[len(spaces) // 2] < 1.2 * spaces[0]
    least = 1.6 * spaces[0] if is_justified else 0.4
    has_own_spaces = any(word.space == " " for word in line.words[1:])
    for at, width in enumerate(widths, 1):
        before, word = line.words[at - 1 : at + 1]
        is_unspaced = has_own_spaces and word.space != " " and width > MIN_GAP
        is_marked = at == 1 and MARKER.fullmatch(before.text)
        if (width > least or is_unspaced) and not is_marked:
            yield at, before.right, word.left


def _rows(pieces: list[Run]) -> Iterator[Row]:
    """A cell is drawn whole before the one to its right. What is in no row is a row of one cell."""
    row: Row = []
    edge = 0.0  # on the right of the cell before the last
    for piece in pieces:
        cell = row[-1] if row else []
        is_below = cell and 0.6 < (piece.base - cell[-1].base) / piece.size < MAX_LINE_PITCH
        if (
            is_below
            and piece.left < max(run.right for run in cell[-9:])
            and (len(row) == 1 or piece.left > edge)
        ):
            cell.append(piece)
        elif cell and piece.left > cell[-1].right and (own := _beside(row, piece)):
            if len(row) == 1 and len(own) < len(cell):
                yield [cell[: -len(own)]]
                row = [own]
            edge = max(run.right for run in own)
            row.append([piece])
        else:
            yield from _unstacked(row)
            row = [[piece]]
    yield from _unstacked(row)


def _beside(row: Row, piece: Run) -> Cell:
    """The lines of a row's last cell that this piece stands beside. Any others are a paragraph above."""
    cell, slack = row[-1], 0.6 * piece.size
    if len(row) > 1:
        top, bottom = min(own[0].base for own in row[-9:]), max(own[-1].base for own in row[-9:])
        return cell if top - 4 * slack < piece.base < bottom + slack else []
    if piece.base > cell[-1].base + slack:
        return []
    own: Cell = []
    for run in reversed(cell):  # a cell whose text is centred in height starts above its neighbour
        if run.right > piece.left or run.base < piece.base - max(0, cell[-1].base - piece.base) - slack:
            break
        own.append(run)
    own.reverse()
    is_level = [run for run in own if run.base > piece.base - slack]
    return is_level if is_level and abs(is_level[0].base - piece.base) < slack and len(is_level) != 2 else own


def _unstacked(row: Row) -> Iterator[Row]:
    """A table that is drawn column by column comes as one row of tall cells."""
    is_short = all(len(run.words) < 5 for cell in row for run in cell)
    is_wrapped = any(run.text[:1].islower() for cell in row[:1] for run in cell[1:])
    if len(row) > 1 and len(row[0]) > 2 and len(set(map(len, row))) == 1 and is_short and not is_wrapped:
        yield from ([[run] for run in runs] for runs in zip(*row, strict=True))
    elif row:
        yield row


def edges(cell: Cell) -> tuple[float, float]:
    return min(run.left for run in cell), max(run.right for run in cell)


def _aligned(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """Group rows that stand close, and share their columns."""
    for has_cells, run in groupby(rows, lambda row: len(row) > 1):
        group: list[Row] = []
        for row in run:
            if group and has_cells and not _follows(group[-3:], row):
                yield group
                group = []
            group.append(row)
        yield group


def _gap(above: Row, row: Row) -> float:
    return min(cell[0].base for cell in row) - max(cell[-1].base for cell in above)


def _follows(last: list[Row], row: Row) -> bool:
    """A wider gap than before ends a table, unless figures go on in all its columns."""
    above, gap = last[-1], _gap(last[-1], row)
    goes_on = len(row) == len(above) and any(cell[0].text[:1].isdigit() for cell in row)
    if len(last) > 1 and gap > 1.5 * max(_gap(*pair) for pair in pairwise(last)) and not goes_on:
        return False
    ours, theirs = ([edges(cell) for cell in own[:MAX_COLUMNS]] for own in (above, row))
    is_astride = any(
        sum(left < end and start < right for start, end in other) > 1
        for own, other in ((ours, theirs), (theirs, ours))
        for left, right in own
    )
    return 0 < gap < MAX_ROW_GAP * row[0][0].size and not is_astride


def _is_table(rows: list[Row]) -> bool:
    return len(rows) > 1 and len(rows[0]) > 1 and len(columns_of(rows)) > 1 and not _are_headings(rows)


def _are_headings(rows: list[Row]) -> bool:
    """A section's heading and that of its first part line up too: "2  Fees" above "2.1  Late fees"."""
    numbers = [row[0][0] for row in rows]
    return all(len(row) == 2 for row in rows) and all(
        below.text.startswith(f"{above.text.rstrip('.')}.") and below.size < above.size
        for above, below in pairwise(numbers)
    )


def columns_of(rows: list[Row]) -> list[tuple[float, float]]:
    """The edges of each column, by the rows that have most cells. None, if those do not line up."""
    widest = max(map(len, rows))
    full = [[edges(cell) for cell in row] for row in rows if len(row) == widest]
    columns = [
        (min(left for left, _ in own), max(right for _, right in own)) for own in zip(*full, strict=True)
    ]
    return columns if all(left[1] < right[0] for left, right in pairwise(columns)) else []


def cells_by_column(row: Row, columns: list[tuple[float, float]]) -> list[Cell]:
    """Each cell goes to the column that it overlaps most, or is nearest to."""
    if len(row) == len(columns):
        return row
    placed: list[Cell] = [[] for _ in columns]
    for cell in row:
        left, right = edges(cell)
        overlaps = [min(right, end) - max(left, start) for start, end in columns]
        placed[overlaps.index(max(overlaps))] += cell
    return placed
