"""Read prose and Markdown as segments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from textwrap import dedent, shorten

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memory.formats import headers, unmarked_headings
from memory.formats.footnotes import DEFINITION, with_notes
from memory.formats.front_matter import body_start, front_matter_title, stated_entries
from memory.formats.grids import HTML_CELL, HTML_ROW, HTML_TABLE, cells_in_markup, filled_in, spread
from memory.text.column_dates import DATE, date_orders
from memory.text.rendering import escape
from memory.text.segments import NAMED_NOTE, Kind, Segment, plain_text, split_row
from memory.text.terms import STOP_WORDS
from memory.text.visible import BLANK, blanked, visible

# Quotations and tables are read here: on some texts the parser's rules for them take quadratic time.
DISABLED_RULES = ["inline", "reference", "blockquote"]
PARSER = MarkdownIt("commonmark", {"html": False}).disable(DISABLED_RULES)
PARSER_WITHOUT_CODE = MarkdownIt("commonmark", {"html": False}).disable([*DISABLED_RULES, "code"])
QUOTE_MARKS = re.compile(r"^(?: {0,3}> ?)++", re.MULTILINE)
TABLE_RULE = re.compile(r"(?=.*\|)[\s>|]*+:?-[\s|:-]*+")
TABLE_MARK = "***"  # stands for an HTML table: to the parser, a rule is a block of one line
TABLE_TAG = re.compile(r"</?(?:t[adhrbf]\w*|caption|col\w*)\b[^<>]*>", re.IGNORECASE)
UNSEEN = f" \t\r\n\xa0{BLANK}"
NEWLINE = re.compile(r"\r\n|\r|\n")
# A line that only opens or closes a box: ":::tip", "</details>".
WRAPPER_LINE = re.compile(
    r"^ {0,3}(?::{3,} *\w*|</?(?:div|details|aside|section)\b[^<>\n]*>)[ \t]*(?=\r?$)", re.MULTILINE
)
OVERLINE = re.compile(r"(?:\A|(?<=\n\n))(={3,}+)(?=\n.+\n\1$)", re.MULTILINE)  # above an underlined title
CODE_SIGN = re.compile(r"[{}=$\\|<>]|;$|\w[(\[_]|\s--?[a-z]|^\s*(?:#|//)|(?:^|\s)[.~]?/\w")
ENDS_PROSE = re.compile(r"[^\W\d][.!?]$|^\s*(?:[-*+]|\d+[.)]) ")
LIST_MARKER = re.compile(r"[\s>\ufeff]*(?:(?:[-*+]|\d{1,9}[.)])\s+)*")
NUMBERING = re.compile(r"^\d{1,3}(?:\.\d+)*[.)]\s+")
HEADING_WORDS = re.compile(  # between its marks, or above its underline
    r"[\s>\ufeff]*+(?:(?:[-*+]|\d+[.)]) +)?(?:#{1,6}\s)?(.*?)(?:\s#++|\n[ >]*+[=-]++)?[\s\ufeff]{0,200}+\Z",
    re.DOTALL,
)
HEADING_ID = re.compile(r"\{[:#][^{}]*\}|</?a\b[^<>]*>")
SENTENCE_BREAK = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[A-Z])(?<!\b[DM]r)[.!?] +(?=[A-Z])(?![^\[\]]{0,300}\]\()"
)
FIELD = re.compile(r"\W{0,2}[A-Za-z][\w ]{0,24}\W{0,2}:\W{0,2} ")
MIN_WRAPPED_LINE_LENGTH = 50
MAX_CONTEXT_LENGTH = 240  # of a heading or a lead-in, which every fact beneath it repeats
MAX_COLUMNS = 200


@dataclass(frozen=True)
class Heading:
    level: int
    start: int  # of its line
    end: int
    path: tuple[str, ...]  # the headings above it, and itself
    is_marked: bool = True  # an FAQ's question or a changelog's version may have no mark


def read_markdown(text: str, offset: int = 0, *, is_said: bool = False) -> list[Segment]:
    """`is_said` is for a turn of a chat, where a comment or a tag is part of what is said."""
    return with_notes(_read(text, offset, is_said=is_said).segments)


def read_outline(text: str) -> list[Heading]:
    """The headings that divide a text. A title in its front matter comes first, at level 0."""
    return _read(text, 0, is_said=False).outline


def _read(text: str, offset: int, *, is_said: bool) -> "MarkdownReader":
    start = body_start(text)
    seen = visible(text, is_said=is_said)
    tables = [table for table in HTML_TABLE.finditer(seen) if _is_a_block(table) and not is_said]
    lines = blanked(seen, ((*table.span(), TABLE_MARK) for table in tables))
    starts = [0, *(match.end() for match in NEWLINE.finditer(lines)), len(lines)]
    reader = MarkdownReader(text, lines, offset, starts, {table.start(): table for table in tables})
    reader.add_front_matter()
    # The parser gives only the numbers of lines, so what it sees of each line may differ from the text.
    body = QUOTE_MARKS.sub("", lines[start:].replace(BLANK, ""))
    tokens = PARSER.parse(OVERLINE.sub("", WRAPPER_LINE.sub("", body)))
    first_line = len(NEWLINE.findall(lines, 0, start))
    if not is_said:
        reader.find_unmarked_headings(tokens, first_line)
    reader.read_blocks(tokens, first_line)
    reader.close_heading(level=0)
    return reader


def _is_a_block(table: re.Match[str]) -> bool:
    before = table.string[max(0, table.start() - 200) : table.start()].rpartition("\n")[2]
    after = table.string[table.end() : table.end() + 200].partition("\n")[0]
    return not (before.replace(BLANK, "") or after.strip(UNSEEN)) and bool(HTML_CELL.search(table[0]))


@dataclass
class MarkdownReader:
    source: str
    text: str  # the same, with what is not seen blanked
    offset: int
    line_starts: list[int]
    html_tables: dict[int, re.Match[str]]  # by where they start
    segments: list[Segment] = field(default_factory=list)
    outline: list[Heading] = field(default_factory=list)
    headings: dict[int, str] = field(default_factory=dict)  # by level
    dividing: dict[int, str] = field(default_factory=dict)  # the same, of those in the outline
    lists: list[tuple[int, str]] = field(default_factory=list)  # the group and lead of each open list
    open_level: int = 0  # of the last heading
    marked_level: int = 1  # of the last that is marked as one
    unmarked: unmarked_headings.Paragraphs = field(
        default_factory=dict
    )  # the lines of headings that have no mark

    def add_front_matter(self) -> None:
        if title := front_matter_title(self.source):
            self.headings = self.dividing = {0: title}
            self.outline.append(Heading(0, 0, body_start(self.source), (title,)))
        for span in stated_entries(self.source):
            self.add("field", *span)

    def find_unmarked_headings(self, tokens: list[Token], first_line: int) -> None:
        spans = (own.map for own in tokens if own.type == "paragraph_open" and own.map and not own.level)
        lines = [self.line(number).rstrip() for number in range(len(self.line_starts) - 1)]
        paragraphs = {first_line + first: first_line + last for first, last in spans}
        self.unmarked = unmarked_headings.find_headings(lines, paragraphs)

    def read_blocks(self, tokens: list[Token], first_line: int = 0) -> None:
        for token, following in zip(tokens, [*tokens[1:], None], strict=False):
            if token.type.endswith("list_close"):
                self.lists.pop()
            if token.map:
                self.read_block(token, following, first_line + token.map[0], first_line + token.map[1])

    def read_block(self, token: Token, following: Token | None, first: int, last: int) -> None:
        start, end = self.line_starts[first], self.line_starts[last]
        if token.type == "heading_open" and following:
            self.marked_level = int(token.tag[1])
            self.add_heading(self.marked_level, following.content, start, end)
        elif token.type == "paragraph_open" and first in self.unmarked:
            self.add_unmarked_heading(first, self.unmarked[first], last)
        elif token.type == "hr":
            if table := self.html_tables.get(self.text.find(TABLE_MARK, start, end)):
                self.add_html_table(table)
        elif token.type.endswith("list_open"):
            self.lists.append((start, self.lead()))
        elif token.type == "fence":
            is_closed = last > first + 1 and self.line(last - 1).strip("> \t\r\n").startswith(token.markup)
            inside = self.line_starts[first + 1], self.line_starts[last - is_closed]
            self.add("code", *inside, start, self.lead())
        elif token.type == "code_block":
            self.add_indented(first, last)
        elif token.type == "paragraph_open":
            self.add_paragraph_or_tables(first, last)
        elif token.level >= PARSER.options["maxNesting"] - 1 and token.nesting > 0:
            self.add_paragraph(first, last)  # the parser goes no deeper

    def add_heading(self, level: int, title: str, start: int, end: int) -> None:
        if not title:
            return
        self.close_heading(level)
        # A heading inside a quotation or a list heads none that divides the text.
        divides = not self.lists and not self.text.startswith((">", "    ", "\t"), start)
        above = self.dividing if divides else self.headings
        self.headings = {depth: name for depth, name in above.items() if depth < level}
        words = HEADING_WORDS.match(self.text, start, end)
        assert words
        name = NUMBERING.sub("", plain_text(NAMED_NOTE.sub("", HEADING_ID.sub("", title)))).rstrip(":")
        is_title = len(name) <= MAX_CONTEXT_LENGTH and "\n" not in title  # not a paragraph above a rule
        self.add("heading" if is_title else "prose", *words.span(1))
        if is_title:
            self.headings[level], self.open_level = name, level
            if divides:
                self.outline.append(Heading(level, start, end, self.path(), level == self.marked_level))
        if divides:
            self.dividing = self.headings

    def add_unmarked_heading(self, first: int, below: int, last: int) -> None:
        """After "Q:", what is too long for a heading is prose: it may be all that someone told."""
        start, end = self.line_starts[first], self.line_starts[below]
        mark = unmarked_headings.QUESTION.match(self.text, start, end)
        split = mark.end() if mark and end - start > MAX_CONTEXT_LENGTH else end
        words = plain_text(NAMED_NOTE.sub("", self.text[start:split]))
        title = escape(shorten(words, MAX_CONTEXT_LENGTH, placeholder="…"))
        self.add_heading(self.marked_level + 1, title, start, split)
        self.add("prose", split, end)
        if below < last:
            self.add_paragraph_or_tables(below, last)

    def path(self) -> tuple[str, ...]:
        """The headings above this place. One that repeats the front matter's title is said once."""
        names = [name for name in self.headings.values() if name]
        repeats_title = 0 in self.headings and len(names) > 1 and names[0].casefold() == names[1].casefold()
        return (names[0], *names[2:]) if repeats_title else tuple(names)

    def close_heading(self, level: int) -> None:
        """Make a heading with nothing under it a statement of its own, since no fact will carry it."""
        if self.segments and self.segments[-1].kind == "heading" and level <= self.open_level:
            self.segments[-1] = replace(self.segments[-1], kind="field")

    def add_indented(self, first: int, last: int) -> None:
        """Add an indented block as code or as prose, whichever it looks like: people indent both."""
        lines = [line.rstrip() for number in range(first, last) if (line := self.line(number)).strip()]
        start, end, lead = self.line_starts[first], self.line_starts[last], self.lead()
        signs = sum(bool(CODE_SIGN.search(line)) for line in lines)
        prose = sum(bool(ENDS_PROSE.search(line)) for line in lines)
        if (2 * signs >= len(lines) and signs > prose) or (lead and not prose):
            self.add("code", start, end, start, lead)
        else:
            unindented = dedent(QUOTE_MARKS.sub("", self.text[start:end].replace(BLANK, "")))
            self.read_blocks(PARSER_WITHOUT_CODE.parse(unindented), first)

    def add_paragraph_or_tables(self, first: int, last: int) -> None:
        """Tables need no blank line between them."""
        tops = [at - 1 for at in range(first + 1, last) if self.is_rule(at) and not self.is_rule(at - 1)]
        if not tops or tops[0] > first:
            self.add_paragraph(first, min([*tops, last]))
        for top, end in pairwise([*tops, last]):
            bottom = next((at for at in range(top + 2, end) if "|" not in self.line(at)), end)
            self.add_table([top, *range(top + 2, bottom)])
            if bottom < end:
                self.add_paragraph(bottom, end)

    def is_rule(self, number: int) -> bool:
        """A row whose cells hold only a dash is none, unless it is the first of its kind."""
        line = self.line(number)
        is_in_table = number > 1 and "|" in self.line(number - 2)
        return bool(TABLE_RULE.fullmatch(line)) and ("--" in line or not is_in_table)

    def add_table(self, lines: list[int]) -> None:
        spans = [(self.line_starts[at], self.line_starts[at + 1]) for at in lines]
        sample = [split_row(self.line(at)) for at in lines[: headers.ROWS_SAMPLED]]
        has_header = not headers.has_labels(sample, is_header_marked=True)
        orders = date_orders(split_row(line) for line in map(self.line, lines) if DATE.search(line))
        row = Segment("row", 0, "", self.path(), self.lead(), spans[0][0], date_orders=orders)
        row = replace(row, header=_names(sample[0]) if has_header else ("", ""))
        if has_header:
            self.add("heading" if len(lines) > 1 else "field", *spans[0])
        for start, end in spans[has_header:]:
            self.add_row(row, start, self.text[start:end])

    def add_html_table(self, table: re.Match[str]) -> None:
        found = [row for row in HTML_ROW.finditer(table.string, *table.span()) if HTML_CELL.search(row[0])]
        cells = [cells_in_markup(row[0]) for row in found]
        if not cells:
            return
        rows = [filled_in(row) for row in spread(cells)]
        is_marked = all(cell.is_header for cell in cells[0])
        is_labelled = len(rows[0]) == 2 and cells[0][0].is_header and not is_marked
        has_header = len(rows) > 1 and not (
            is_labelled or headers.has_labels(rows, is_header_marked=is_marked)
        )
        caption = plain_text(TABLE_TAG.sub(" ", table.string[table.start() : found[0].start()]))
        lead = f"{caption[:MAX_CONTEXT_LENGTH]}:" if caption else self.lead()
        row = Segment("row", 0, "", self.path(), lead, table.start(), date_orders=date_orders(rows))
        row = replace(row, header=_names(rows[0]) if has_header else ())
        for match, own in list(zip(found, rows, strict=True))[has_header:]:
            words = TABLE_TAG.sub(lambda tag: "|".ljust(len(tag[0]), BLANK), match[0])
            self.add_row(replace(row, given_cells=tuple(own)), match.start(), words)

    def add_row(self, row: Segment, start: int, source: str) -> None:
        inner = source.lstrip(UNSEEN)
        start += self.offset + len(source) - len(inner)
        is_html = bool(row.given_cells)  # its closing tag is blanked too, but belongs to it
        self.segments.append(replace(row, start=start, source=inner if is_html else inner.rstrip(UNSEEN)))

    def add_paragraph(self, first: int, last: int) -> None:
        marker = LIST_MARKER.match(self.text, self.line_starts[first], self.line_starts[last])
        start = marker.end() if marker else self.line_starts[first]
        if self.lists:
            self.add("item", start, self.line_starts[last], *self.lists[-1])
            return
        for end in self.paragraph_ends(first, last):
            self.add("prose", start, end)
            start = quoted.end() if (quoted := QUOTE_MARKS.match(self.text, end)) else end

    def paragraph_ends(self, first: int, last: int) -> Iterator[int]:
        """Where its notes end: at each line break, unless that only wraps a sentence or follows one."""
        for number in range(first + 1, last):
            before, after = self.line(number - 1).strip(), self.line(number).strip()
            is_wrapped = before.rpartition(" ")[2] in STOP_WORDS or after[:1].islower()
            is_open = is_wrapped or before.endswith((",", ".", "!", "?"))
            is_short = self.line_starts[number] - self.line_starts[number - 1] <= MIN_WRAPPED_LINE_LENGTH
            if DEFINITION.match(after) or DEFINITION.match(self.line(first)):
                is_short = bool(DEFINITION.match(after))
                is_open = False
            if (FIELD.match(before) and FIELD.match(after)) or (is_short and not is_open):
                yield self.line_starts[number]
        yield self.line_starts[last]

    def line(self, number: int) -> str:
        return self.text[self.line_starts[number] : self.line_starts[number + 1]].replace(BLANK, "")

    def lead(self) -> str:
        """The sentence that introduces the list, table or code that begins here."""
        if not self.segments or self.segments[-1].kind not in ("prose", "item"):
            return ""
        before = self.segments[-1]
        tail = " ".join(before.source[-4 * MAX_CONTEXT_LENGTH :].split())
        sentence = plain_text(SENTENCE_BREAK.split(NAMED_NOTE.sub("", tail))[-1])
        if len(sentence) > MAX_CONTEXT_LENGTH:
            return ""
        if sentence.endswith(":"):
            return sentence
        is_label = before.kind == "prose" and sentence[-1:].isalnum() and ":" not in sentence
        return f"{sentence.rstrip('.')}:" if self.lists or is_label else ""

    def add(self, kind: Kind, start: int, end: int, group: int = -1, lead: str = "") -> None:
        source = self.source[start:end].rstrip() if kind == "code" else self.text[start:end].rstrip(UNSEEN)
        inner = source if kind == "code" else source.lstrip(UNSEEN)
        if inner.strip():
            start += self.offset + len(source) - len(inner)
            self.segments.append(Segment(kind, start, inner, self.path(), lead, group))


def _names(header: list[str]) -> tuple[str, ...]:
    """A name that is set on two lines is still one name."""
    names = (plain_text(NAMED_NOTE.sub("", cell)).removesuffix(":") for cell in header[:MAX_COLUMNS])
    return tuple(name[:MAX_CONTEXT_LENGTH] for name in names)
