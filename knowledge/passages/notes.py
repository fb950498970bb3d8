"""Set out wikilinks, properties, citations and footnotes in plain Markdown."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import quote

from memory.formats.footnotes import MAX_NOTE_LENGTH
from memory.formats.markdown import FIELD
from memory.text.segments import ATTACHMENT, INLINE_NOTE, WIKILINK, read_wikilink
from memory.text.visible import Change

FOOTNOTE = re.compile(r"^ {0,3}\[(\^[\w-]{1,40})\]:[ \t]*(\S.*(?:\n(?!\[\^)[ \t]*\S.*)*)", re.MULTILINE)
NOTION_ICON = re.compile(r'<img src="https://(?:www|app)\.notion\.(?:so|com)/icons/[^<>]*>')
CITATION = re.compile(r"\[\[(\d{1,3})\]\](?=\()")


def wikilinks(text: str) -> Iterator[Change]:
    """Each becomes a link to its note's file, which leads to that note's page once there is one."""
    for link in re.finditer(WIKILINK, text):
        note, heading, words = read_wikilink(link[0])
        is_file = not note or note.endswith((".md", ".pdf")) or ATTACHMENT.search(note)
        address = quote(note if is_file else f"{note}.md") + (heading and f"#{quote(heading)}")
        yield *link.span(), words and f"[{words}]({address})"


def citations(text: str) -> Iterator[Change]:
    return ((*match.span(), rf"[\[{match[1]}\]]") for match in CITATION.finditer(text))


def icons(text: str) -> Iterator[Change]:
    return ((*match.span(), "") for match in NOTION_ICON.finditer(text))


def properties(text: str) -> Iterator[Change]:
    """Lines such as "Owner: Ana" and "Status: Open" stay lines, where Markdown would run them together."""
    for above, line in pairwise(re.finditer(r"^.*", text, re.MULTILINE)):
        if all(own[0][:1].isalpha() and FIELD.match(own[0]) for own in (above, line)):
            yield above.start() + len(above[0].rstrip()), above.end(), "  "


def footnotes(text: str) -> Iterator[Change]:
    """A short note is shown where it is cited, in whichever section that is."""
    yield from ((*note.span(), f"{note[1]} ({note[2]})") for note in INLINE_NOTE.finditer(text) if note[2])
    yield from ((*match.span(), "") for match in FOOTNOTE.finditer(text) if len(match[2]) <= MAX_NOTE_LENGTH)
