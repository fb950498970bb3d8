"""Set statements out as Markdown, in the form that their source gave them."""

import re

from memory.text.layout import Layout

CODE_OR_MARK = re.compile(r"(`[^`\n]+`)(?!`)|([\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;))")
HIDING_MARK = re.compile(r"<(?=!--|%)|%(?=%)|\{(?=[{%#/])|~(?=~)|`|(?<!\w)\*|\*(?!\w)")
# What could be taken for HTML. An address in angle brackets stays a link.
TAG_START = re.compile(r"(?<!\\)<(?=/?[A-Za-z][A-Za-z0-9]*+(?:[\s/>]|$)|!--|%)")
NUMBERED = re.compile(r"[ \t]*\d+[.)]\s")
BLOCK_MARK = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[#>+=-]))")


def escape(text: str) -> str:
    """Escape text so that Markdown shows it as it is. Its code spans are kept."""
    inline = CODE_OR_MARK.sub(lambda match: match[1] or f"\\{match[2]}", " ".join(text.split()))
    return BLOCK_MARK.sub(r"\1\\", inline)


def literal(text: str) -> str:
    """Escape only what would hide words or make a footnote's mark, in text that was never Markdown."""
    return HIDING_MARK.sub(r"\\\g<0>", text)


def heading(text: str, level: int = 2) -> str:
    return f"{'#' * level} {escape(text[:1].upper() + text[1:])}"


def markdown(layouts: list[Layout], *, is_numbered: bool = False) -> str:
    """One statement, or several that belong to one list or table."""
    first = layouts[0]
    if first.kind == "row":
        body = _table(first.header, [layout.cells for layout in layouts])
    elif first.kind == "code":
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", first.body))])
        body = f"{fence}\n{first.body}\n{fence}"
    elif first.kind in ("list", "item"):
        items = enumerate((item for layout in layouts for item in layout.cells or [layout.body]), 1)
        body = "\n".join(f"{f'{number}.' if is_numbered else '-'} {escape(item)}" for number, item in items)
    else:
        body = escape(first.body)
    return f"{escape(first.lead)}\n\n{body}" if first.lead else body


def table_row(cells: list[str]) -> str:
    return "| " + " | ".join(escape(cell).replace("|", "\\|") for cell in cells) + " |"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join([table_row(header), "|" + " --- |" * len(header), *map(table_row, rows)])


def heading_level(block: str) -> int:
    """The level of a heading, or 0 for any other block."""
    found = re.match(r"\s*(#{1,6})[ \t]", block)
    return len(found[1]) if found else 0


def is_heading(block: str) -> bool:
    return heading_level(block) > 0
