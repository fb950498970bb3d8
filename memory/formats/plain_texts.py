"""Turn what a plain text shows by its layout into Markdown. Only marks and indents change."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from memory.formats import plain_headings, unmarked_headings
from memory.formats.conversations import read_transcript
from memory.formats.front_matter import body_start
from memory.formats.markdown import CODE_SIGN, MIN_WRAPPED_LINE_LENGTH
from memory.formats.plain_headings import MIN_MARGIN, indent_of

MARKDOWN = re.compile(r"^(?:```|#{1,6} .+\n\n)", re.MULTILINE)
MARKER = re.compile(r" *(?:(?P<known>[-*+]|\d{1,3}[.)])|[•o]|(?P<letter>\(?[a-z]\)|[a-z]\.)) {1,4}(?=\S)")
TERM = re.compile(r" *(?! )(?!.*  )[\w/.-].{0,39}(?<![.,;!?{(=])")
PROSE = re.compile(r"(?:\b[^\W\d]{2,20},? ){4}")
CODE_INDENT = 4
MAX_MARGIN = 8
MIN_TERMS = 2


def as_markdown(text: str) -> str:
    """Markdown, chats, FAQs and changelogs are read as they stand."""
    text = re.sub(r"\r\n?|\f", "\n", text)
    lines = [line.expandtabs().replace("\xa0", " ").rstrip() for line in text.split("\n")]
    paragraphs = dict(_paragraphs(lines))
    margin = _margin(lines)
    is_markdown = body_start(text) or (not margin and MARKDOWN.search(text))
    if is_markdown or unmarked_headings.find_headings(lines, paragraphs):
        return text
    headings = plain_headings.find_headings(lines, paragraphs, margin)
    terms = {first for first, end in paragraphs.items() if _is_definition(lines[first:end])} - headings.keys()
    writer, written, done = Writer(margin), [], 0
    for first, end in paragraphs.items():
        written += lines[done:first]
        if heading := headings.get(first):
            written += [f"{'#' * min(heading.level, 6)} {heading.words}"]
            writer, first = Writer(margin), heading.end
        if first in terms and len(terms) >= MIN_TERMS:
            written += writer.definition(lines[first:end])
        else:
            written += writer.paragraph(lines[first:end])
        done = end
    written += lines[done:]
    is_same = all(map(_is_same, written, lines))
    return text if is_same or read_transcript(text) is not None else "\n".join(written)


def _is_same(line: str, other: str) -> bool:
    return indent_of(line) == indent_of(other) and line.split() == other.split()


def _paragraphs(lines: list[str]) -> Iterator[tuple[int, int]]:
    for is_filled, run in groupby(range(len(lines)), lambda number: bool(lines[number])):
        if is_filled:
            numbers = list(run)
            yield numbers[0], numbers[-1] + 1


def _margin(lines: list[str]) -> int:
    """The least indent that many of the lines of prose have."""
    indents = Counter(
        indent_of(line)
        for line in lines
        if len(line.lstrip()) > MIN_WRAPPED_LINE_LENGTH and PROSE.search(line)
    )
    margin = min((indent for indent, count in indents.items() if 10 * count >= indents.total()), default=0)
    return margin if MIN_MARGIN <= margin <= MAX_MARGIN else 0


def _is_definition(lines: list[str]) -> bool:
    """A term on a line of its own, and words about it that are indented below."""
    term, *rest = lines
    if not rest or not TERM.fullmatch(term) or MARKER.match(term) or MARKER.match(rest[0]):
        return False
    is_code = 2 * sum(bool(CODE_SIGN.search(line)) for line in rest) > len(rest)
    is_indented = min(map(indent_of, rest)) == indent_of(rest[0]) >= indent_of(term) + MIN_MARGIN
    return is_indented and not is_code and bool(PROSE.search(rest[0]))


@dataclass
class Writer:
    """Indents each line by the list item that it is in. Markdown reads four spaces more as code."""

    margin: int
    items: list[tuple[int, int]] = field(default_factory=list)  # each open one's indent: given, and written

    def paragraph(self, lines: list[str]) -> Iterator[str]:
        is_code = bool(lines) and self.enter(lines[0])[1] >= CODE_INDENT
        for above, line in zip(["", *lines], lines, strict=False):
            depth = len(self.items)
            indent, more = self.enter(line)
            marker = None if is_code else MARKER.match(line)
            is_wrapped = above and not above.endswith(":") and indent_of(line) <= indent_of(above)
            if (
                marker
                and (len(self.items) < depth or not is_wrapped)
                and (marker["known"] or indent_of(line))
            ):
                mark = f"{' ' * (indent + more * (more < CODE_INDENT))}{marker['known'] or '-'} "
                self.items.append((marker.end(), len(mark)))
                yield mark + line[marker.start("letter") if marker["letter"] else marker.end() :]
            else:
                escape = "\\" * (bool(self.margin) and not is_code and line.lstrip().startswith("#"))
                yield " " * (indent + more) + escape + line.lstrip()

    def definition(self, lines: list[str]) -> Iterator[str]:
        indent, _ = self.enter(lines[0])
        self.items.append((indent_of(lines[1]), indent + len("- ")))
        yield f"{' ' * indent}- {lines[0].strip().removesuffix(':')}:"
        yield from self.paragraph(lines[1:])

    def enter(self, line: str) -> tuple[int, int]:
        """Close the items that a line is outside of. Gives the indent of the one it is in, and its own."""
        while self.items and indent_of(line) < self.items[-1][0]:
            self.items.pop()
        given, written = self.items[-1] if self.items else (self.margin, 0)
        return written, max(0, indent_of(line) - given)
