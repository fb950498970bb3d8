"""Find a document's table of contents, which only repeats its headings."""

import re
from collections.abc import Iterator

LINK_WITHIN = r"\[(?:\\.|[^\[\]\\\n]){1,500}+\]\(#[^()\s]*+\)"
LINE_OF_LINKS = rf"(?:[-*+•·\d.:) \t\ufeff]*+{LINK_WITHIN})++[ \t\r\ufeff]*+(?:\n|\Z)"
BLANK_LINES = r"(?:[ \t\r\ufeff]*+\n){0,3}+"
CAPTION = r"[#* ]{0,8}+(?i:(?:table of )?contents|on this page)[*: \r]*+\n(?:[=-]++\r?\n)?"
CONTENTS = re.compile(
    rf"^(?P<caption>{CAPTION}{BLANK_LINES})?{LINE_OF_LINKS}(?:{BLANK_LINES}{LINE_OF_LINKS})*+", re.MULTILINE
)
MIN_ENTRIES = 3
LEADS_IN = re.compile(r":[*_\s\ufeff]*+\Z|^[ \t]*+(?:[-*+]|\d+[.)]) .*+\n\Z", re.MULTILINE)
GOES_ON = re.compile(r"[ \t]*+(?:[-*+] |\w)|\s{0,20}\n[ \t]++\S")


def tables_of_contents(text: str) -> Iterator[tuple[int, int, str]]:
    """Links that a sentence leads in, or that are part of a longer list, say something and stay."""
    for match in CONTENTS.finditer(text) if "](#" in text else ():
        is_led_in = not match["caption"] and LEADS_IN.search(
            text[max(0, match.start() - 300) : match.start()]
        )
        if match[0].count("](#") >= MIN_ENTRIES and not (is_led_in or GOES_ON.match(text, match.end())):
            yield match.start(), match.start() + len(match[0].rstrip()), ""
