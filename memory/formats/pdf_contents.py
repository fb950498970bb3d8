"""Leave out a PDF's table of contents. A price list looks the same, but does not name the PDF's headings."""

import re
from itertools import groupby

Block = tuple[float, str] | list[list[str]]  # text and its size, or a table's rows

PAGE = re.compile(r"(?:^| |…)(?:\d{1,4}|[ivx]{1,5})$")
NUMBER = re.compile(r"^(?:\w+ (?=\d|[A-Z]\b))?(?:\d+|[A-Z]\b)[\d.]*+ ")  # "2.1", "Appendix A"
CAPTION = re.compile(r"(?:table of )?contents", re.IGNORECASE)
LETTERS_COMPARED = 20
MIN_ENTRIES = 3


def without_contents(blocks: list[Block]) -> list[Block]:
    entries = [_entries(block) for block in blocks]
    others = (block for block, own in zip(blocks, entries, strict=True) if not own)
    headings = {_key(block[1]) for block in others if isinstance(block, tuple)} - {""}
    left_out: set[int] = set()
    for _, group in groupby(range(len(blocks)), lambda at: bool(entries[at])):
        run = list(group)
        named = [at for at in run for entry in entries[at] if _key(entry) in headings]
        has_leaders = any(entry.endswith("…") for at in run for entry in entries[at])
        above = blocks[run[0] - 1] if run[0] else []
        has_caption = isinstance(above, tuple) and bool(CAPTION.fullmatch(above[1]))
        is_most = len(named) >= max(MIN_ENTRIES, sum(len(entries[at]) for at in run) / 2)
        if is_most and (has_leaders or has_caption):
            last = max(at for at in run if at == named[-1] or entries[at][-1].endswith("…"))
            left_out.update(range(run[0] - 1 if has_caption else named[0], last + 1))
    return [block for at, block in enumerate(blocks) if at not in left_out]


def _entries(block: Block) -> list[str]:
    """What stands before each page number, if the block ends with one. An entry may take several lines."""
    lines = block[1].split("\n") if isinstance(block, tuple) else [" ".join(row).strip() for row in block]
    entries, start = [], 0
    for end, line in enumerate(lines, 1):
        if PAGE.search(line):
            entries.append(PAGE.sub("", " ".join(lines[start:end])))
            start = end
    return entries if start == len(lines) else []


def _key(text: str) -> str:
    return re.sub(r"[\W\d_]", "", NUMBER.sub("", text[:200])).casefold()[:LETTERS_COMPARED]
