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
DISABLED_RULES = ["inline", "reference", "blockquote"]
PARSER = MarkdownIt("commonmark", {"html": False}).disable(DISABLED_RULES)
PARSER_WITHOUT_CODE = MarkdownIt("commonmark", {"html": False}).disable([*DISABLED_RULES, "code"])
QUOTE_MARKS = re.compile(r"^(?: {0,3}> ?)++", re.MULTILINE)
TABLE_RULE = re.compile(r"(?=.*\|)[\s>|]*+:?-[\s|:-]*+")
NEWLINE = re.compile(r"\r\n|\r|\n")
FRONT_MATTER = re.compile(
    r"\ufeff?---[ \t]*\r?\n((?=(?:#.*\n|\r?\n){0,9}[\w -]+:)"
    r"(?>[\w -]+:.*\n|[ \t#-](?!--).*\n|\r?\n)++)---(?!\S)"
)
TOML_FRONT_MATTER = re.compile(r"\ufeff?\+\+\+[ \t]*\r?\n((?:(?!\+\+\+).*\n)++)\+\+\+(?!\S)")
FRONT_MATTER_ENTRY = re.compile(r"^([\w -]+)[:=](.*(?:\n[ \t-].*)*)", re.MULTILINE)
# A line that only opens or closes a box: "{% alert %}", "{{< /note >}}", ":::tip", "</details>".
WRAPPER_LINE = re.compile(
    r"^ {0,3}(?:\{%-? *\w+ *-?%\}|\{\{[<%] */?\w+ *[>%]\}\}"
    r"|:{3,} *\w*|</?(?:div|details|aside|section)\b[^<>\n]*>)"
    r"[ \t]*(?=\r?$)",
    re.MULTILINE,
)
CODE_SIGN = re.compile(r"[{}=$\\|<>]|;$|\w[(\[_]|\s--?[a-z]|^\s*(?:#|//)|(?:^|\s)[.~]?/\w")
ENDS_PROSE = re.compile(r"[^\W\d][.!?]$|^\s*(?:[-*+]|\d+[.)]) ")
LIST_MARKER = re.compile(r"[\s>]*(?:(?:[-*+]|\d{1,9}[.)])\s+)*")
NUMBERING = re.compile(r"^\d{1,3}(?:\.\d+)*[.)]\s+")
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


def read_markdown(text: str, offset: int = 0) -> list[Segment]:
    return _read(text, offset).segments


def read_outline(text: str) -> list[Heading]:
    """The headings that divide a text. A title in its front matter comes first, at level 0."""
    return _read(text, 0).outline


def body_start(text: str) -> int:
    """Where a text's front matter ends; 0 if it has none."""
    front = _front_matter(text)
    return front.end() if front else 0


def front_matter_title(text: str) -> str:
    """The title that a text's front matter gives, unless that is all that the text says."""
    front = _front_matter(text)
    entries = FRONT_MATTER_ENTRY.findall(front[1]) if front else []
    if len(entries) < 2 and not text[body_start(text) :].strip():
        return ""
    title = next((value for key, value in entries if key.strip().lower() == "title"), "")
    return " ".join(title.split()).lstrip(">|- ").strip("\"'") if len(title) <= MAX_CONTEXT_LENGTH else ""


def _front_matter(text: str) -> re.Match[str] | None:
    return FRONT_MATTER.match(text) or TOML_FRONT_MATTER.match(text)


def _read(text: str, offset: int) -> "MarkdownReader":
    reader = MarkdownReader(text, offset, [0, *(match.end() for match in NEWLINE.finditer(text)), len(text)])
    front = _front_matter(text)
    if front:
        reader.add_front_matter(*front.span(1))
    # The parser gives only the numbers of lines, so what it sees of each line may differ from the text.
    body = QUOTE_MARKS.sub("", text[front.end() if front else 0 :].replace("\ufeff", " "))
    reader.read_blocks(
        PARSER.parse(WRAPPER_LINE.sub("", body)), len(NEWLINE.findall(front[0])) if front else 0
    )
    reader.close_heading(level=0)
    return reader


@dataclass
class MarkdownReader:
    text: str
    offset: int
    line_starts: list[int]
    segments: list[Segment] = field(default_factory=list)
    outline: list[Heading] = field(default_factory=list)
    headings: dict[int, str] = field(default_factory=dict)  # by level
    lists: list[tuple[int, str]] = field(default_factory=list)  # the group and lead of each open list
    header: tuple[str, ...] = ()  # of the last table
    open_level: int = 0  # of the last heading

    def add_front_matter(self, start: int, end: int) -> None:
        if title := front_matter_title(self.text):
            self.headings[0] = title
            self.outline.append(Heading(0, 0, body_start(self.text), (title,)))
        for entry in FRONT_MATTER_ENTRY.finditer(self.text, start, end):
            if entry[2].strip() and not (title and entry[1].strip().lower() == "title"):
                self.add("field", *entry.span())

    def read_blocks(self, tokens: list[Token], first_line: int = 0) -> None:
        for token, following in zip(tokens, [*tokens[1:], None], strict=False):
            if token.type.endswith("list_close"):
                self.lists.pop()
            if token.map:
                self.read_block(token, following, first_line + token.map[0], first_line + token.map[1])

    def read_block(self, token: Token, following: Token | None, first: int, last: int) -> None:
        start, end = self.line_starts[first], self.line_starts[last]
        if token.type == "heading_open" and following:
            self.add_heading(int(token.tag[1]), following.content, start, end)
        elif token.type.endswith("list_open"):
            self.lists.append((start, self.lead()))
        elif token.type == "fence":
            is_closed = last > first + 1 and self.line(last - 1).strip("> \t\r\n").startswith(token.markup)
            inside = self.line_starts[first + 1], self.line_starts[last - is_closed]
            self.add("code", *inside, start, self.lead())
        elif token.type == "code_block":
            self.add_indented(first, last)
        elif token.type == "paragraph_open":
            rule = next((at for at in range(first + 1, last) if TABLE_RULE.fullmatch(self.line(at))), None)
            if rule != first + 1:
                self.add_paragraph(first, rule - 1 if rule else last)
            if rule:
                self.add_table(rule - 1, last)
        elif token.level >= PARSER.options["maxNesting"] - 1 and token.nesting > 0:
            self.add_paragraph(first, last)  # the parser goes no deeper

    def add_heading(self, level: int, title: str, start: int, end: int) -> None:
        if not title:
            return
        self.close_heading(level)
        self.headings = {depth: name for depth, name in self.headings.items() if depth < level}
        place = max(start, self.text.find(title.partition("\n")[0], start, end))
        tail = title.rpartition("\n")[2].strip()
        name = NUMBERING.sub("", plain_text(HEADING_ID.sub("", title))).rstrip(":")
        is_title = len(name) <= MAX_CONTEXT_LENGTH and "\n" not in title  # not a paragraph above a rule
        self.add("heading" if is_title else "prose", place, self.text.rfind(tail, place, end) + len(tail))
        if is_title:
            self.headings[level], self.open_level = name, level
            if not self.lists and not self.text.startswith((">", "    ", "\t"), start):
                self.outline.append(Heading(level, start, end, self.path()))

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
            unindented = dedent(QUOTE_MARKS.sub("", self.text[start:end]))
            self.read_blocks(PARSER_WITHOUT_CODE.parse(unindented), first)

    def add_table(self, first: int, last: int) -> None:
        start, lead = self.line_starts[first], self.lead()
        self.header = tuple(cell[:MAX_CONTEXT_LENGTH] for cell in cells_of(self.line(first))[:MAX_COLUMNS])
        self.add("heading" if last > first + 2 else "field", start, self.line_starts[first + 1])
        for number in range(first + 2, last):
            if "|" not in self.line(number):
                self.add_paragraph(number, last)
                break
            self.add("row", self.line_starts[number], self.line_starts[number + 1], start, lead)

    def add_paragraph(self, first: int, last: int) -> None:
        marker = LIST_MARKER.match(self.text, self.line_starts[first], self.line_starts[last])
        start = marker.end() if marker else self.line_starts[first]
        if self.lists:
            self.add("item", start, self.line_starts[last], *self.lists[-1])
            return
        for end in self.paragraph_ends(first, last):
            self.add("prose", start, end)
            start = end

    def paragraph_ends(self, first: int, last: int) -> Iterator[int]:
        """Where its notes end: at each line break, unless that only wraps a sentence or follows one."""
        for number in range(first + 1, last):
            before, after = self.line(number - 1).strip(), self.line(number).strip()
            is_wrapped = before.rpartition(" ")[2] in STOP_WORDS or after[:1].islower()
            is_open = is_wrapped or before.endswith((",", ".", "!", "?"))
            is_short = len(before) < MIN_WRAPPED_LINE_LENGTH
            if (FIELD.match(before) and FIELD.match(after)) or (is_short and not is_open):
                yield self.line_starts[number]
        yield self.line_starts[last]

    def line(self, number: int) -> str:
        return self.text[self.line_starts[number] : self.line_starts[number + 1]]

    def lead(self) -> str:
        """The sentence that introduces the list, table or code that begins here."""
        if not self.segments or self.segments[-1].kind not in ("prose", "item"):
            return ""
        before = self.segments[-1]
        tail = " ".join(before.source[-4 * MAX_CONTEXT_LENGTH :].split())
        sentence = plain_text(SENTENCE_BREAK.split(tail)[-1])
        if len(sentence) > MAX_CONTEXT_LENGTH:
            return ""
        if sentence.endswith(":"):
            return sentence
        is_label = before.kind == "prose" and sentence[-1:].isalnum() and ":" not in sentence
        return f"{sentence.rstrip('.')}:" if self.lists or is_label else ""

    def add(self, kind: Kind, start: int, end: int, group: int = -1, lead: str = "") -> None:
        source = self.text[start:end].rstrip()
        inner = source if kind == "code" else source.lstrip(" \t\ufeff")
        if inner.strip():
            start += self.offset + len(source) - len(inner)
            header = self.header if kind == "row" else ()
            self.segments.append(Segment(kind, start, inner, self.path(), lead, group, header))
