"""Turn what a plain text shows by its layout into Markdown. Only marks and indents change."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from textwrap import dedent

from memory.formats import plain_blocks, plain_headings, unmarked_headings
from memory.formats.conversations import read_transcript
from memory.formats.front_matter import body_start
from memory.formats.markdown import CODE_SIGN, MIN_WRAPPED_LINE_LENGTH, read_markdown
from memory.formats.plain_blocks import CODE_INDENT, MARKER, PROSE
from memory.formats.plain_headings import MIN_MARGIN, indent_of
from memory.text.rendering import TAG_START
from memory.text.visible import CODE, blanked

MARKDOWN = re.compile(r"^(?:```|#{1,6} .+\n\n)", re.MULTILINE)
FENCE = re.compile(r"^ *```", re.MULTILINE)
TERM = re.compile(r" *(?! )(?!.*  )[\w/.-].{0,39}(?<![.,;!?{(=])")
MAX_MARGIN = 8
MIN_TERMS = 2


def as_markdown(text: str) -> str:
    """Markdown and chats are read as they stand. An FAQ or a changelog keeps its own headings and indents."""
    text = re.sub(r"\r\n?|\f", "\n", text)
    lines = [line.expandtabs().replace("\xa0", " ").rstrip() for line in text.split("\n")]
    margin = _margin(lines)
    if body_start(text) or (not margin and MARKDOWN.search(text)):
        return text
    written = list(_written(lines, margin))
    is_same = len(written) == len(lines) and all(map(_is_same, written, lines))
    markdown = _with_tags_as_text(text if is_same else "\n".join(written))
    return text if markdown == text or read_transcript(text) is not None else markdown


def _written(lines: list[str], margin: int) -> Iterator[str]:
    paragraphs = dict(_paragraphs(lines))
    has_own_headings = bool(unmarked_headings.find_headings(lines, paragraphs))
    blocks = {} if FENCE.search("\n".join(lines)) else plain_blocks.find_blocks(lines, paragraphs, margin)
    outside = list(lines)
    for first, end in blocks.items():
        outside[first:end] = [""] * (end - first)
    paragraphs = dict(_paragraphs(outside))
    if has_own_headings:
        headings, terms = plain_headings.find_title(lines, paragraphs), set()
    else:
        headings = plain_headings.find_headings(lines, paragraphs, margin)
        terms = {at for at, end in paragraphs.items() if _is_definition(lines[at:end])} - headings.keys()
    writer, done = Writer(margin), 0
    for first, end in sorted((paragraphs | blocks).items()):
        yield from lines[done:first]
        if heading := headings.get(first):
            yield f"{'#' * min(heading.level, 6)} {heading.words}"
            writer, first = Writer(margin), heading.end
        if first in blocks and not heading:
            yield from writer.block(lines[first:end])
        elif first in terms and len(terms) >= MIN_TERMS:
            yield from writer.definition(lines[first:end])
        else:
            yield from lines[first:end] if has_own_headings else writer.paragraph(lines[first:end])
        done = end
    yield from lines[done:]


def _with_tags_as_text(markdown: str) -> str:
    """In code they are text already."""
    if not TAG_START.search(markdown):
        return markdown
    code = [(own.start, own.end) for own in read_markdown(markdown) if own.kind == "code"]
    code += [match.span() for match in CODE.finditer(markdown)]
    outside = blanked(markdown, ((*span, "") for span in sorted(code)))
    places = [0, *(tag.start() for tag in TAG_START.finditer(outside)), len(markdown)]
    return "\\".join(markdown[start:end] for start, end in pairwise(places))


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

    def block(self, lines: list[str]) -> Iterator[str]:
        indent, _ = self.enter(min(filter(None, lines), key=indent_of))
        for line in ["```", *dedent("\n".join(lines)).split("\n"), "```"]:
            yield line and " " * indent + line

    def enter(self, line: str) -> tuple[int, int]:
        """Close the items that a line is outside of. Gives the indent of the one it is in, and its own."""
        while self.items and indent_of(line) < self.items[-1][0]:
            self.items.pop()
        given, written = self.items[-1] if self.items else (self.margin, 0)
        return written, max(0, indent_of(line) - given)
