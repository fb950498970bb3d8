"""Read prose and Markdown as segments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from textwrap import dedent

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memory.text.segments import Kind, Segment, cells_of, plain_text
from memory.text.terms import STOP_WORDS

# Quotations and tables are read here: on some texts the parser's rules for them take quadratic time.
UNUSED = ["inline", "reference", "blockquote"]
BLOCKS = MarkdownIt("commonmark", {"html": False}).disable(UNUSED)
UNINDENTED = MarkdownIt("commonmark", {"html": False}).disable([*UNUSED, "code"])
QUOTE_MARKS = re.compile(r"^(?: {0,3}> ?)++", re.MULTILINE)
TABLE_RULE = re.compile(r"(?=.*\|)[\s>|]*+:?-[\s|:-]*+")
NEWLINE = re.compile(r"\r\n|\r|\n")
FRONT_MATTER = re.compile(
    r"\ufeff?---[ \t]*\r?\n((?=[\w -]+:)(?>[\w -]+:.*\n|[ \t#-](?!--).*\n|\r?\n)++)---(?!\S)"
)
ENTRY = re.compile(r"^([\w -]+):(.*(?:\n[ \t-].*)*)", re.MULTILINE)
CODE_SIGN = re.compile(r"[{}=$\\|<>]|;$|\w[(\[_]|\s--?[a-z]|^\s*(?:#|//)|(?:^|\s)[.~]?/\w")
ENDS_PROSE = re.compile(r"[^\W\d][.!?]$|^\s*(?:[-*+]|\d+[.)]) ")
MARKER = re.compile(r"[\s>]*(?:(?:[-*+]|\d{1,9}[.)])\s+)*")
NUMBERING = re.compile(r"^\d{1,3}(?:\.\d+)*[.)]\s+")
LAST_SENTENCE = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\b[A-Z])(?<!\b[DM]r)[.!?] +(?=[A-Z])(?![^\[\]]{0,300}\]\()"
)
FIELD = re.compile(r"\W{0,2}[A-Za-z][\w ]{0,24}\W{0,2}:\W{0,2} ")
SHORT_LINE = 50  # text that was wrapped has longer lines
LONGEST_CONTEXT = 240  # of a heading or a lead-in, which every fact beneath it repeats
MOST_COLUMNS = 200


def read_markdown(text: str, offset: int = 0) -> list[Segment]:
    reader = Reader(text, offset, [0, *(match.end() for match in NEWLINE.finditer(text)), len(text)])
    front = FRONT_MATTER.match(text)
    if front:
        reader.front_matter(*front.span(1))
    # The parser gives only the numbers of lines, so what it sees of each line may differ from the text.
    body = QUOTE_MARKS.sub("", text[front.end() if front else 0 :].replace("\ufeff", " "))
    reader.read_all(BLOCKS.parse(body), len(NEWLINE.findall(front[0])) if front else 0)
    reader.close_heading(level=0)
    return reader.segments


@dataclass
class Reader:
    text: str
    offset: int
    line_starts: list[int]
    segments: list[Segment] = field(default_factory=list)
    headings: dict[int, str] = field(default_factory=dict)  # by level
    lists: list[tuple[int, str]] = field(default_factory=list)  # the group and lead of each open list
    header: tuple[str, ...] = ()  # of the last table
    open_level: int = 0  # of the last heading

    def front_matter(self, start: int, end: int) -> None:
        entries = list(ENTRY.finditer(self.text, start, end))
        for entry in entries:
            if entry[1].lower() == "title" and len(entry[2]) <= LONGEST_CONTEXT and len(entries) > 1:
                self.headings[1] = entry[2].strip().strip("\"'")
        for entry in entries:
            if entry[2].strip() and not (entry[1].lower() == "title" and self.headings):
                self.add("field", *entry.span())

    def read_all(self, tokens: list[Token], first_line: int = 0) -> None:
        for token, following in zip(tokens, [*tokens[1:], None], strict=False):
            if token.type.endswith("list_close"):
                self.lists.pop()
            if token.map:
                self.read(token, following, first_line + token.map[0], first_line + token.map[1])

    def read(self, token: Token, following: Token | None, first: int, last: int) -> None:
        start, end = self.line_starts[first], self.line_starts[last]
        if token.type == "heading_open" and following:
            self.heading(int(token.tag[1]), following.content, start, end)
        elif token.type.endswith("list_open"):
            self.lists.append((start, self.lead()))
        elif token.type == "fence":
            is_closed = last > first + 1 and self.line(last - 1).strip("> \t\r\n").startswith(token.markup)
            self.add(
                "code", self.line_starts[first + 1], self.line_starts[last - is_closed], start, self.lead()
            )
        elif token.type == "code_block":
            self.indented(first, last)
        elif token.type == "paragraph_open":
            rule = next((at for at in range(first + 1, last) if TABLE_RULE.fullmatch(self.line(at))), None)
            if rule != first + 1:
                self.paragraph(first, rule - 1 if rule else last)
            if rule:
                self.table(rule - 1, last)
        elif (
            token.level >= BLOCKS.options["maxNesting"] - 1 and token.nesting > 0
        ):  # the parser goes no deeper
            self.paragraph(first, last)

    def heading(self, level: int, title: str, start: int, end: int) -> None:
        if not title:
            return
        self.close_heading(level)
        self.headings = {depth: name for depth, name in self.headings.items() if depth < level}
        place = max(start, self.text.find(title.partition("\n")[0], start, end))
        tail = title.rpartition("\n")[2].strip()
        name = NUMBERING.sub("", plain_text(title)).rstrip(":")
        is_title = len(name) <= LONGEST_CONTEXT and "\n" not in title  # not a paragraph above a rule
        self.add("heading" if is_title else "prose", place, self.text.rfind(tail, place, end) + len(tail))
        if is_title:
            self.headings[level], self.open_level = name, level

    def close_heading(self, level: int) -> None:
        """A heading with nothing under it is a statement of its own, since no fact will carry it."""
        if self.segments and self.segments[-1].kind == "heading" and level <= self.open_level:
            self.segments[-1] = replace(self.segments[-1], kind="field")

    def indented(self, first: int, last: int) -> None:
        """Markdown takes this for code, but people indent plain prose too."""
        lines = [line.rstrip() for number in range(first, last) if (line := self.line(number)).strip()]
        start, end, lead = self.line_starts[first], self.line_starts[last], self.lead()
        signs = sum(bool(CODE_SIGN.search(line)) for line in lines)
        prose = sum(bool(ENDS_PROSE.search(line)) for line in lines)
        if (2 * signs >= len(lines) and signs > prose) or (lead and not prose):
            self.add("code", start, end, start, lead)
        else:
            self.read_all(UNINDENTED.parse(dedent(QUOTE_MARKS.sub("", self.text[start:end]))), first)

    def table(self, first: int, last: int) -> None:
        start, lead = self.line_starts[first], self.lead()
        self.header = tuple(cell[:LONGEST_CONTEXT] for cell in cells_of(self.line(first))[:MOST_COLUMNS])
        self.add("heading" if last > first + 2 else "field", start, self.line_starts[first + 1])
        for number in range(first + 2, last):
            if "|" not in self.line(number):
                self.paragraph(number, last)
                break
            self.add("row", self.line_starts[number], self.line_starts[number + 1], start, lead)

    def paragraph(self, first: int, last: int) -> None:
        marker = MARKER.match(self.text, self.line_starts[first], self.line_starts[last])
        start = marker.end() if marker else self.line_starts[first]
        if self.lists:
            self.add("item", start, self.line_starts[last], *self.lists[-1])
            return
        for end in self.breaks(first, last):
            self.add("prose", start, end)
            start = end

    def breaks(self, first: int, last: int) -> Iterator[int]:
        """A line break parts two notes, unless it only wraps a sentence or follows one."""
        for number in range(first + 1, last):
            before, after = self.line(number - 1).strip(), self.line(number).strip()
            is_open = (
                before.endswith((",", ".", "!", "?"))
                or before.rpartition(" ")[2] in STOP_WORDS
                or after[:1].islower()
            )
            if (FIELD.match(before) and FIELD.match(after)) or (len(before) < SHORT_LINE and not is_open):
                yield self.line_starts[number]
        yield self.line_starts[last]

    def line(self, number: int) -> str:
        return self.text[self.line_starts[number] : self.line_starts[number + 1]]

    def lead(self) -> str:
        """The sentence that introduces the list, table or code that begins here."""
        if not self.segments or self.segments[-1].kind not in ("prose", "item"):
            return ""
        before = self.segments[-1]
        sentence = plain_text(
            LAST_SENTENCE.split(" ".join(before.source[-4 * LONGEST_CONTEXT :].split()))[-1]
        )
        if len(sentence) > LONGEST_CONTEXT:
            return ""
        if sentence.endswith(":"):
            return sentence
        is_label = bool(self.lists) or (
            before.kind == "prose" and sentence[-1:].isalnum() and ":" not in sentence
        )
        return f"{sentence.rstrip('.')}:" if is_label else ""

    def add(self, kind: Kind, start: int, end: int, group: int = -1, lead: str = "") -> None:
        source = self.text[start:end].rstrip()
        inner = source if kind == "code" else source.lstrip(" \t\ufeff")
        if inner.strip():
            self.segments.append(
                Segment(
                    kind,
                    self.offset + start + len(source) - len(inner),
                    inner,
                    headings=tuple(filter(None, self.headings.values())),
                    lead=lead,
                    group=group,
                    header=self.header if kind == "row" else (),
                )
            )
