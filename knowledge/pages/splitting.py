"""Cut Markdown into blocks, losing no character."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt

PARSER = MarkdownIt("commonmark", {"html": False}).enable("table")
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
LEAD_IN = re.compile(r":\**\s*$")
TOKENS_WITH_LEAD_IN = ("bullet_list_open", "ordered_list_open", "table_open", "fence")


def split_blocks(markdown: str) -> list[tuple[str, str]]:
    """Each block, and the white space after it.

    A list or table is one block with its lead-in. Items that blank lines part are blocks of their own.
    """
    lines = LINE.findall(markdown)
    starts: list[int] = []
    for token in PARSER.parse(markdown):
        if token.map is None or (starts and starts[-1] == token.map[0]):
            continue
        line = token.map[0]
        if token.level == 0:
            above = "".join(lines[starts[-1] : line]) if starts else ""
            has_lead_in = (
                token.type in TOKENS_WITH_LEAD_IN and LEAD_IN.search(above) and not above.startswith("#")
            )
            starts += [] if has_lead_in else [line]
        elif token.type == "list_item_open" and token.level == 1 and not lines[line - 1].strip():
            starts += [] if LEAD_IN.search("".join(lines[starts[-1] : line])) else [line]
    # The parser takes some white space for a paragraph; it belongs to the gap.
    cuts = [start for start, end in pairwise([*starts, len(lines)]) if "".join(lines[start:end]).strip()]
    pieces = ("".join(lines[start:end]) for start, end in pairwise([0, *cuts[1:], len(lines)]))
    return [(text, piece[len(text) :]) for piece in pieces if (text := piece.rstrip())]
