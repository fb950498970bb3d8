"""Read prose and Markdown as segments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memory.segments import Kind, Segment, cells_of, plain_text
from memory.terms import STOP_WORDS

# Indentation is not taken for code: people indent plain prose too.
BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "code", "reference"])
NEWLINE = re.compile(r"\r\n|\r|\n")
FRONT_MATTER = re.compile(r"\A---(\s*\n(?:[\w -]+:.*\n|[ -].*\n)+)---(?=\s)")
MARKER = re.compile(r"[\s>]*(?:(?:[-*+]|\d{1,9}[.)])\s+)*")
NUMBERING = re.compile(r"^\d{1,3}(?:\.\d+)*[.)]\s+")
LAST_SENTENCE = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?] +(?=[A-Z])")
FIELD = re.compile(r"\W{0,2}[A-Za-z][\w ]{0,24}\W{0,2}:\W{0,2} ")
SHORT_LINE = 50  # text that was wrapped has longer lines
LONGEST_CONTEXT = 240  # of a heading or a lead-in, which every fact beneath it repeats


def read_markdown(text: str, offset: int = 0) -> list[Segment]:
    # Blanked at equal length, so that every position still holds.
    visible = FRONT_MATTER.sub(r"   \1   ", text.replace("\ufeff", " "))
    reader = Reader(text, offset, [0, *(match.end() for match in NEWLINE.finditer(text)), len(text)])
    tokens = BLOCKS.parse(visible)
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        reader.read(token, following)
    return reader.segments


@dataclass
class Reader:
    text: str
    offset: int
    line_starts: list[int]
    segments: list[Segment] = field(default_factory=list)
    headings: dict[int, str] = field(default_factory=dict)  # by level
    lists: list[tuple[int, str]] = field(default_factory=list)  # the group and lead of each open list
    table: tuple[int, str] = (-1, "")
    header: tuple[str, ...] | None = None

    def read(self, token: Token, following: Token | None) -> None:
        if token.type.endswith("list_close"):
            self.lists.pop()
        if not token.map:
            return
        first, last = token.map
        start, end = self.line_starts[first], self.line_starts[last]
        if token.type == "heading_open" and following:
            level = int(token.tag[1])
            self.headings = {depth: name for depth, name in self.headings.items() if depth < level}
            title = following.content[:LONGEST_CONTEXT]
            place = max(start, self.text.find(title, start, end))
            self.add("heading", place, place + len(title))
            self.headings[level] = NUMBERING.sub("", plain_text(title)).rstrip(":")
        elif token.type.endswith("list_open"):
            self.lists.append((start, self.lead()))
        elif token.type == "table_open":
            self.table, self.header = (start, self.lead()), None
        elif token.type == "tr_open" and self.header is None:
            self.header = tuple(cell[:LONGEST_CONTEXT] for cell in cells_of(self.text[start:end]))
            self.add("heading", start, end)
        elif token.type == "tr_open":
            self.add("row", start, end, *self.table)
        elif token.type == "fence":
            is_closed = last > first + 1 and self.line(last - 1).strip("> \t\r\n").startswith(token.markup)
            self.add(
                "code", self.line_starts[first + 1], self.line_starts[last - is_closed], start, self.lead()
            )
        elif token.type == "paragraph_open":
            self.paragraph(first, last)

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
        """A line break parts two notes, unless it only wraps a sentence."""
        for number in range(first + 1, last):
            before, after = self.line(number - 1).strip(), self.line(number).strip()
            is_open = before.endswith(",") or before.rpartition(" ")[2] in STOP_WORDS or after[:1].islower()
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
        sentence = LAST_SENTENCE.split(plain_text(before.source[-2 * LONGEST_CONTEXT :]))[-1]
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
                    header=self.header or () if kind == "row" else (),
                )
            )
