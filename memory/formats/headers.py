"""Tell a table's header from its rows, by what its cells hold."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

Row = Sequence[str]
Kind = Literal["", "date", "number", "address", "text"]  # the first is for a cell with no value

YEAR = r"(?:19|20)\d\d(?:[/-]\d\d)?"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
KINDS: dict[Kind, re.Pattern[str]] = {
    "": re.compile(r"\W*|n/?a|tb[acd]|none|null|unknown|pending|free", re.IGNORECASE),
    "date": re.compile(
        rf"(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}|\d\d?\w{{0,2}}[ -]{MONTH}|{MONTH} \d\d?(?!\d)).{{0,24}}", re.I
    ),
    "number": re.compile(r"(?:[A-Z]{3} ?)?[^\w\s]{0,3} ?\d[\d\s.,:'’()/-]*+(?:[^\W\d]{1,8}|[^\w\s]{1,2})?"),
    "address": re.compile(r"\S+@\S+\.\w+|<?https?://\S+"),
}
MAX_VALUE_LENGTH = 100
MAX_LABEL_WORDS = 5
FORM_LABELS = frozenset(
    """account address approver author budget category client company contact created customer date deadline
    department driver due email location manager name owner phone priority project reference reviewer start
    status subject supplier team title type updated version""".split()
)
COLUMN_NAMES = FORM_LABELS | frozenset(
    """action amount city code cost count country day description fee hours id item lead member notes number
    office part person price product quantity rate region result role room size task time total town
    use""".split()
)
VALUE_HEADERS = ("value", "values", "detail", "details", "description", "meaning", "answer", "notes", "type")
ROWS_SAMPLED = 50


def kind_of(cell: str) -> Kind:
    words = cell.strip("*_ ")
    fitting = (kind for kind, form in KINDS.items() if form.fullmatch(words))
    return next(fitting, "text") if len(words) <= MAX_VALUE_LENGTH else "text"


def is_bold(cell: str) -> bool:
    return cell.startswith("**") and cell.endswith("**")


def is_label(cell: str) -> bool:
    return is_bold(cell) or cell.endswith(":")


def has_labels(rows: Sequence[Row], *, is_header_marked: bool = False) -> bool:
    """Whether these are pairs of a label and its value, with no header. A marked header takes more doubt."""
    rows = rows[:ROWS_SAMPLED]
    if any(len(row) != 2 for row in rows) or not rows[0][0] or is_label(rows[0][1]):
        return False
    (_, first), labels = rows[0], [row[0].strip("*: ").lower() for row in rows]
    if first.lower() in VALUE_HEADERS:
        return False
    if all(is_label(row[0]) for row in rows) and len(rows) > 1:
        return True
    if any(len(label.split()) > MAX_LABEL_WORDS or kind_of(label) != "text" for label in labels):
        return False
    kinds = Counter(filter(None, (kind_of(row[1]) for row in rows[1:])))
    is_mixed = len(kinds) > 1 and all(2 * kinds[kind] <= kinds.total() for kind in kinds.keys() - {"text"})
    is_form = sum(not FORM_LABELS.isdisjoint(label.split()) for label in labels[1:]) > len(labels[1:]) / 2
    if kind_of(first) not in ("", "text"):  # though a year or a day may head a column
        heads_column = kind_of(first) == "date" or re.fullmatch(YEAR, first)
        return is_form or is_mixed or not (heads_column or is_header_marked)
    is_form &= len(rows) > 2 and labels[0] in FORM_LABELS
    if is_header_marked:
        return is_form and is_mixed
    is_form &= first.lower() not in FORM_LABELS
    # A header taken for a label costs little, but a value taken for a header spoils every row.
    are_names = _is_name(first) and 2 * sum(_is_name(row[1]) for row in rows[1:]) >= len(rows) - 1
    return is_form or (not _names_column(first) and (is_mixed or (are_names and not _is_name(rows[0][0]))))


def _is_name(cell: str) -> bool:
    return " " in cell and cell.istitle()


def _names_column(cell: str) -> bool:
    return not COLUMN_NAMES.isdisjoint(cell.strip("*").lower().split()[-1:])


def is_usual_header(row: Row, above: Row, below: Row) -> bool:
    """Whether each cell has a name that columns often have, and the rows around it do not."""
    return all(map(_names_column, filter(None, row))) and not any(
        map(_names_column, (*above[:1], *below[:1]))
    )


def is_data(first: Row, second: Row) -> bool:
    """Whether a first row is like the second, figures and all, and so is no header."""
    kinds = [kind_of(cell) for cell in first]
    figures = [cell for cell, kind in zip(first, kinds, strict=True) if kind == "number"]
    has_amount = any(not re.fullmatch(YEAR, cell.strip("*")) for cell in figures)
    heads_figures = kinds[0] in ("", "text") and "text" not in kinds[1:]  # "Weight | 1 kg | 2 kg"
    return has_amount and not heads_figures and kinds == [kind_of(cell) for cell in second]


def is_header(row: Row) -> bool:
    """Whether a row could be one: it names each of its columns once, in a few words."""
    names = [cell for cell in row if cell]
    are_names = all(kind_of(cell) == "text" or re.fullmatch(f"#|{YEAR}", cell) for cell in names)
    is_short = all(len(cell.split()) <= MAX_LABEL_WORDS for cell in names)
    return len(set(names)) == len(names) > 1 and are_names and is_short


def starts_table(row: Row, above: Sequence[Row], below: Row) -> bool:
    """Whether a row after a gap heads another table. `above` is the last header, and some of its rows."""
    if not is_header(row) or not any(below):
        return False
    header, body = above[0], above[1:]
    for column, cell in enumerate(row):
        kinds = {kind_of(other[column]) for other in (*body, below) if column < len(other)} - {""}
        if kind_of(cell) == "text" and kinds and "text" not in kinds:
            return True
        is_below_typed = column < len(below) and kind_of(below[column]) not in ("", "text")
        if cell and is_below_typed and body and (column >= len(header) or kinds - {kind_of(below[column])}):
            return kind_of(cell) == "text"
    columns, widths = _filled(row), {_filled(other) for other in above}
    is_reshaped = columns == _filled(below) and columns not in widths
    return (
        is_reshaped or is_usual_header(row, above[-1], below) or any(cell in header for cell in row if cell)
    )


def _filled(row: Row) -> tuple[int, ...]:
    return tuple(column for column, cell in enumerate(row) if cell)
