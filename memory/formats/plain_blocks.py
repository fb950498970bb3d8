"""Find the lines of a plain text that must not run together: commands, aligned tables and diagrams."""

import re
from collections import Counter
from itertools import pairwise

from memory.formats.markdown import CODE_SIGN, ENDS_PROSE, TABLE_RULE
from memory.formats.plain_headings import RULE, indent_of
from memory.formats.unmarked_headings import Paragraphs
from memory.text.terms import STOP_WORDS

MARKER = re.compile(r" *(?:(?P<known>[-*+]|\d{1,3}[.)])|[•o]|(?P<letter>\(?[a-z]\)|[a-z]\.)) {1,4}(?=\S)")
PROSE = re.compile(r"(?:\b[^\W\d]{2,20},? ){4}")
DRAWN = re.compile(r"[\u2500-\u257f]|\+[-=]{2}|[-=]{2}\+|^ *+(?:\||`--)")
GAP = re.compile(r"(?<=[^\s.,:;!?]) {2,}+")  # not the one after a sentence or a field's name
ADDRESS = re.compile(r"^\W*+[a-z]+://|<[\w.+-]+@")
OPENS_SENTENCE = re.compile(r"[A-Z][a-z]+ [a-z]+ ")
WORDS = re.compile(r" *+\w(?!.*   )")
CODE_INDENT = 4
MAX_HEADING_LINES = 3  # with its rules
MAX_WIDTH = 200  # within which columns are looked for


def find_blocks(lines: list[str], paragraphs: Paragraphs, margin: int) -> Paragraphs:
    """Each is a paragraph, or its lines below a lead-in or heading. Neighbours are one block."""
    blocks: Paragraphs = {}
    above, edge, last = "", margin, None  # the last line of prose, its indent, and the block that follows it
    for at, end in paragraphs.items():
        opening = at
        while at < end:
            stop = at
            if at == opening or above.endswith(":") or RULE.fullmatch(above):
                inner = lines[at : next((n for n in range(at, end) if indent_of(lines[n]) <= edge), end)]
                is_marked = at == opening and last is None and indent_of(lines[at]) >= edge + CODE_INDENT
                are_commands = _are_commands(inner, above, follows_block=last is not None)
                if at - opening <= MAX_HEADING_LINES and _is_laid_out(lines[at:end]):
                    stop = end
                elif _is_laid_out(inner) or (are_commands and not is_marked):
                    stop = at + len(inner)
                elif are_commands:  # Markdown reads it as code already
                    break
            if stop > at:
                last = at if last is None else last
                blocks[last] = at = stop
            else:
                above, edge, last = lines[at], max(margin, text_indent(lines[at])), None
                at += 1
    return blocks


def text_indent(line: str) -> int:
    return marker.end() if (marker := MARKER.match(line)) else indent_of(line)


def _is_laid_out(lines: list[str]) -> bool:
    """Whether they draw something, or have a gap in the same place. A Markdown table is read as one."""
    if len(lines) < 2 or lines[0].endswith(":") or _is_markdown_table(lines):
        return False
    if any(RULE.fullmatch(rule) and WORDS.match(line) for line, rule in pairwise(lines[:3])):
        return False  # they open with a heading
    gaps = [
        range(*gap.span()) for line in lines for gap in GAP.finditer(line, text_indent(line) + 1, MAX_WIDTH)
    ]
    counts = Counter(column for gap in gaps for column in gap)
    aligned = max((counts[column] for gap in gaps if len(gap) > 2 for column in gap), default=0)
    drawn = sum(bool(DRAWN.search(line)) for line in lines)
    are_items = all(map(MARKER.match, lines))
    filled = sum(not RULE.fullmatch(line) for line in lines)
    return not are_items and max(aligned, drawn) >= max(2, 2 * filled / 3)


def _are_commands(lines: list[str], above: str, *, follows_block: bool) -> bool:
    """After a lead-in, a word in lower case may be one. Elsewhere it takes the signs of code."""
    told = [line.lstrip() for line in lines if not line.lstrip().startswith("# ")]  # without comments
    if (
        not told
        or _is_markdown_table(lines)
        or MARKER.match(lines[0])
        or 4 * sum(map(_is_prose, told)) >= len(told)
    ):
        return False
    is_led = above.endswith(":")
    signs = sum(bool(CODE_SIGN.search(line)) or (is_led and line[0].islower()) for line in told)
    return (follows_block and signs > 0) or (2 * signs > len(told) and (is_led or len(lines) > 1))


def _is_markdown_table(lines: list[str]) -> bool:
    return any(map(TABLE_RULE.fullmatch, lines[1:2]))


def _is_prose(line: str) -> bool:
    stop_words = sum(word.lower() in STOP_WORDS for word in line.split())
    is_wordy = PROSE.search(line) and stop_words > bool(CODE_SIGN.search(line))
    return bool(is_wordy or OPENS_SENTENCE.match(line) or ENDS_PROSE.search(line) or ADDRESS.search(line))
