"""Turn HTML into Markdown. Word files and slides come this way too."""

import re
import warnings
from urllib.parse import quote

from bs4 import BeautifulSoup, NavigableString, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from banks.errors import TooLarge
from memory.formats import exports, grids, headers, html_meaning, html_titles, markup_limits, tables
from memory.formats.conversations import read_transcript
from memory.formats.html_meaning import TERM_MARK
from memory.formats.html_navigation import remove_banner, remove_navigation
from memory.formats.text_budget import TextBudget
from memory.text.rendering import literal
from memory.text.scripts import lowered, raised
from memory.text.visible import NO_DESCRIPTION

Parents = set[str]

MAX_DEPTH = 200
BOXES = {"aside", "details", "figure", "footer", "form", "header", "main", "summary", "address", "center"}
CELL = "cell"  # in place of `td` and `th`, whose lines markdownify would run together
LOOKS_LIKE_MARKUP = re.compile(r"<(?=/?[A-Za-z])|\[(?=[\[^])|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
BLOCK_MARK = re.compile(r"^\s*(?:```.*|(?:[-*+>] |#{1,6} )+)", re.MULTILINE)
MARKER = re.compile(r"(?:(?:\d{1,3}\.)+|[QA][:.]|[•·])?")  # of a list that is laid out as a table
TERM_END = r":$|(?<=[a-z]{3})\.$"
UNSAFE_ADDRESS = re.compile(r"(?!https?:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)


def as_markdown(html: str, *, is_page: bool = False) -> str:
    """`is_page` is for a page of a site, which has a title and may have a banner."""
    markup_limits.check_page(html)
    with warnings.catch_warnings(category=UnusualUsageWarning, action="ignore"):
        soup = BeautifulSoup(html, "lxml", huge_tree=True)
    _check_depth(soup)
    title = html_titles.stated_title(soup)
    exports.tidy_page(soup)
    html_meaning.apply_styles(soup)
    remove_navigation(soup)
    html_meaning.join_terms(soup)
    html_meaning.label_paragraphs(soup)
    if is_page:
        remove_banner(soup, title)
        html_titles.open_with_title(soup, title)
    notes = html_meaning.take_footnotes(soup)
    _rename(soup)
    converter = Converter()
    text = converter.convert_soup(soup)
    said = (" ".join(BLOCK_MARK.sub("", converter.notes.get(id(note), "")).split()) for note in notes)
    definitions = [
        f"[^{number}]: {words.removeprefix('[]').lstrip('^↑ ')}" for number, words in enumerate(said, 1)
    ]
    return _without_term_marks("\n\n".join([text.strip().removesuffix("---").strip(), *definitions]).strip())


def _without_term_marks(marked: str) -> str:
    """Terms that would pass for speakers are set in by a space, since a turn opens at the margin.

    Markdown does not show it, and "Password: …" keeps the form by which a secret is found.
    """
    text = marked.replace(TERM_MARK, "")
    if text == marked or read_transcript(text) is None:
        return text
    return re.sub(f"^{TERM_MARK}", " ", marked, flags=re.MULTILINE).replace(TERM_MARK, "")


def _check_depth(soup: BeautifulSoup) -> None:
    """Also refuse too much text, before the slow conversion."""
    level: list[Tag] = [soup]
    budget = TextBudget()
    for _ in range(MAX_DEPTH):
        children = [child for own in level if own.name not in ("script", "style") for child in own.children]
        budget.spend("".join(child.strip() for child in children if type(child) is NavigableString))
        if not (level := [child for child in children if isinstance(child, Tag)]):
            return
    raise TooLarge(f"A page's tags may be nested at most {MAX_DEPTH} deep.")


def _rename(soup: BeautifulSoup) -> None:
    """A table that only arranges a page becomes plain boxes."""
    for table in soup.find_all("table"):
        rows = _rows_of(table)
        cells = [cell for row in rows for cell in _cells_of(row)]
        has_header = any(cell.name == "th" for cell in cells)
        holds_page = table.find(["h1", "h2"]) or (len(rows) < 2 and table.find(["table", "h3", "ul"]))
        is_frame = table.find("table") and not any(map(_has_columns, rows))
        marked = [own for own in map(_cells_of, rows) if len(own) == 2 and _is_marker(own[0])]
        is_layout = table.get("role") == "presentation" or (
            not has_header and (holds_page or is_frame or len(cells) - len(marked) <= len(rows))
        )
        for marker, item in marked if is_layout else ():
            if (mark := marker.get_text().strip()) and (words := item.find(string=re.compile(r"\S"))):
                words.replace_with(f"{mark} {str(words).lstrip()}")
                marker.clear()
        for cell in cells:
            if cell.name == "th" or (
                cell.parent and cell.parent.parent and cell.parent.parent.name == "thead"
            ):
                cell["data-is-header"] = ""
            cell.name = "div" if is_layout else CELL
        for part in (table, *rows) if is_layout else ():
            part.name = "div"
    for element in soup.find_all():
        if element.name in BOXES or element.name in ("td", "th"):
            element.name = "div"
        elif element.name == "ol":
            start = re.match(r"\d{1,6}", str(element.get("start")))
            for number, item in enumerate(_children(element, "li"), int(start[0]) if start else 1):
                item["data-marker"] = f"{number}. "


def _has_columns(row: Tag) -> bool:
    return sum(any(cell.stripped_strings) for cell in _cells_of(row)) > 1


def _is_marker(cell: Tag) -> bool:
    return bool(MARKER.fullmatch(cell.get_text().strip())) and not cell.find(["img", "input"])


def _children(element: Tag, *names: str) -> list[Tag]:
    return [child for child in element.children if isinstance(child, Tag) and child.name in names]


def _rows_of(table: Tag) -> list[Tag]:
    parts = sorted(_children(table, "tr", "thead", "tbody", "tfoot"), key=lambda part: part.name == "tfoot")
    return [row for part in parts for row in ([part] if part.name == "tr" else _children(part, "tr"))]


def _cells_of(row: Tag) -> list[Tag]:
    return _children(row, "td", "th", CELL)


class Converter(MarkdownConverter):
    """Each `convert_` method is given an element, and the Markdown of what it holds."""

    def __init__(self) -> None:
        super().__init__(heading_style="atx", wrap=True, wrap_width=None)
        self.budget = TextBudget()
        self.cells: dict[int, str] = {}  # by the ids of their elements
        self.notes: dict[int, str] = {}

    def process_tag(self, node: Tag, parent_tags: Parents | None = None) -> str:
        text: str = super().process_tag(node, parent_tags)  # type: ignore[misc]
        if node.has_attr("data-is-note"):
            self.notes[id(node)] = re.sub(r"^\s*(?:\d{1,3}[.)]\s|\^\d+)", "", text)
            return ""
        return text

    def process_text(self, el: NavigableString, parent_tags: Parents | None = None) -> str:
        text: str = super().process_text(el, parent_tags)  # type: ignore[misc]
        if el.parent and el.parent.has_attr("data-struck") and text.strip():
            return text.replace(text.strip(), f"~~{text.strip()}~~")
        return text

    def escape(self, text: str, parent_tags: Parents) -> str:
        return LOOKS_LIKE_MARKUP.sub(r"\\\g<0>", literal(text.replace("\\", "\\\\")))

    def convert_a(self, el: Tag, text: str, parent_tags: Parents) -> str:
        if el.has_attr("data-note"):
            return f"[^{el['data-note']}]" if el["data-note"] else ""
        address, words = str(el.get("href", "")).strip(), text.strip()
        if not (address and words) or UNSAFE_ADDRESS.match(address) or "\n" in words or "pre" in parent_tags:
            return text
        return text.replace(words, f"[{words}]({quote(address, safe='%/:?#&=@+,;~!$')})")

    def convert_div(self, el: Tag, text: str, parent_tags: Parents) -> str:
        """An empty one still parts the words around it, as Gmail's blank lines do."""
        return super().convert_div(el, text, parent_tags) or "\n\n"  # type: ignore[misc]

    def convert_img(self, el: Tag, text: str, parent_tags: Parents) -> str:
        words = " ".join(str(el.get("alt", "")).split())
        return "" if re.fullmatch(NO_DESCRIPTION, words, re.IGNORECASE) else self.escape(words, parent_tags)

    def convert_input(self, el: Tag, text: str, parent_tags: Parents) -> str:
        is_box = str(el.get("type")).lower() == "checkbox"
        return ("[x] " if el.has_attr("checked") else "[ ] ") if is_box else ""

    def convert_sup(self, el: Tag, text: str, parent_tags: Parents) -> str:
        if re.fullmatch(r"\[[\w ]+\]", el.get_text().strip()) and "[^" not in text:
            return ""  # as "[citation needed]"
        return text if "~~" in text else raised(text)

    def convert_sub(self, el: Tag, text: str, parent_tags: Parents) -> str:
        return text if "](" in text else lowered(text)

    def convert_li(self, el: Tag, text: str, parent_tags: Parents) -> str:
        marker = str(el.get("data-marker", "- "))
        words = re.sub(r"^(\[[ x]\])\s+", r"\1 ", text.strip())
        return words and marker + re.sub(r"\n(?=.)", "\n" + " " * len(marker), words) + "\n"

    def convert_dt(self, el: Tag, text: str, parent_tags: Parents) -> str:
        """A question is set in bold, as the heading of its answer."""
        words = re.sub(r" ,(?= |$)", ",", " ".join(text.split()))
        if words.endswith("?"):
            return f"\n\n**{words.strip('*')}**\n\n"
        return f"\n\n{TERM_MARK}{re.sub(TERM_END, '', words)}: "

    def convert_dd(self, el: Tag, text: str, parent_tags: Parents) -> str:
        is_block = BLOCK_MARK.match(text.strip()) or text.lstrip().startswith(("|", "1. "))
        return "\n\n" * bool(is_block) + f"{text.strip()}\n\n"

    def convert_cell(self, el: Tag, text: str, parent_tags: Parents) -> str:
        self.cells[id(el)] = BLOCK_MARK.sub("", text.replace(TERM_MARK, "")).strip()
        return ""

    def convert_tr(self, el: Tag, text: str, parent_tags: Parents) -> str:
        """Rows are set out with their table."""
        return text

    def convert_table(self, el: Tag, text: str, parent_tags: Parents) -> str:
        """`text` is what stands outside its cells, which is its caption."""
        cells = [[self.cell(cell) for cell in _cells_of(row)] for row in _rows_of(el)]
        rows, has_header = _rows_and_header(cells)
        if CELL in parent_tags:
            lines = (": ".join(dict.fromkeys(filter(None, grids.filled_in(row)))) for row in rows)
            return "\n" + "\n".join([text, *lines]) + "\n"
        caption = " ".join(text.split()).rstrip(".:")
        table = tables.one_table(rows, self.budget, has_header=has_header)
        return f"\n\n{caption}:\n\n{table}\n\n" if caption else f"\n\n{table}\n\n"

    def cell(self, element: Tag) -> grids.Cell:
        text, is_header = self.cells.pop(id(element), ""), element.has_attr("data-is-header")
        return grids.spanning(text, element.get("colspan"), element.get("rowspan"), is_header=is_header)


def _rows_and_header(cells: list[list[grids.Cell]]) -> tuple[list[list[str]], bool | None]:
    """A table's rows, and whether the first is its header, if the markup tells."""
    rows, marked = list(grids.spread(cells)), [row for row in cells if len(row) > 1]
    is_pairs = bool(marked) and all(
        len(row) % 2 == 0 and [_is_label(cell) for cell in row] == [True, False] * (len(row) // 2)
        for row in marked
    )
    if is_pairs and all(cell.rows == 1 for row in marked for cell in row):
        pairs = ([cell.text for cell in row[at : at + 2]] for row in cells for at in range(0, len(row), 2))
        return [pair if len(pair) == 2 else [*pair, grids.SAME_AS_LEFT] for pair in pairs], False
    is_marked = bool(marked) and all(_is_label(cell) for cell in marked[0] if cell.text)
    return rows, is_marked or None


def _is_label(cell: grids.Cell) -> bool:
    return cell.is_header or headers.is_label(cell.text)
