"""A segment is one piece of a text's structure: a paragraph, a list item, a table row, a turn."""

import html
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from banks.input.fields import UNSTORABLE
from memory.text.column_dates import with_days
from memory.text.scripts import RAISED_DIGITS
from memory.text.terms import STOP_WORDS
from memory.text.visible import COLOUR_CODE, visible

Kind = Literal["heading", "prose", "item", "field", "row", "code", "note"]

MASK = "█"  # stands in a source for each character that was erased
SECRET_MASK = "•"  # likewise for a secret. Its sentence is still read as a whole
HELD_MASKS = "▖▗▘▙▚▛▜▝▞▟"  # likewise for a stored secret that waits for its review
MASKED = re.compile(rf"{MASK}(?:\s*{MASK})*")
JSON_ESCAPE = re.compile(r"\\ud[89ab]\w\w\\ud[c-f]\w\w|\\u[0-9a-f]{4}|\\[\"\\/bfnrt]|\"", re.IGNORECASE)
WIKILINK = r"(?:!|(?<![\w\\])(?<![^\]]\]))\[\[(?![\d\s,.]*\]\])(?=[^\s\"':])[^\[\]\n]{1,300}\]\](?!\()"
LINK_TEXT = r"(?:[^\[\]]|\[[^\[\]]{0,100}\](?!\()){0,300}+"
MARKUP = re.compile(
    r"""(?P<code>`[^`\n]+`)
      | \\(?P<escaped>[!-/:-@\[-`{-~])
      | (?P<entity>&\#?\w{2,8};)
      | (?P<gap>[ ]\ufeff++(?=[.,;:!?)](?:\s|$)))
      | (?P<space>(?=\s|<br\s?/?>)(?:\n[\s>]*|[\s\ufeff]|<br\s?/?>)++)
      | (?P<wikilink>WIKILINK)
      | (?P<box>^\[[ xX/-]\](?=\s|$)|[☐☑☒]\ufe0f?)
      | !?\[(?=LINK_TEXT\]\([^()]{0,500}(?:\([^()]{0,200}\)[^()]{0,200})?\))
      | \]\([^()]{0,500}(?:\([^()]{0,200}\)[^()]{0,200})?\)
      | (?<![\w*])\*\*(?=[^\s*]) | (?<=[^\s*])\*\*(?![\w*])
      | (?<![\w*])\*(?=\w[^*\n]{0,80}\*(?!\w)) | (?<=\w)\*(?=[\s.,;:!?]|$)
      | (?<=•{8})•+
      | [\ufeff\u00ad]""".replace("WIKILINK", WIKILINK).replace("LINK_TEXT", LINK_TEXT),
    re.VERBOSE,
)
UNBREAKABLE = re.compile(r"\[[^\[\]]{1,300}\](?=[(\[\]])|`[^`\n]{1,300}`")  # a link's text, and code
BOXES = dict.fromkeys(["[x]", "[X]", "☑", "☒"], "(done)") | {"[-]": "(cancelled)"}
NAMED_NOTE = re.compile(r"\[\^[\w-]{1,40}\]")
NOTE_LABEL = rf"(?P<named>{NAMED_NOTE.pattern})|[{RAISED_DIGITS}]{{1,3}}+|\^\d{{1,3}}+|[†‡]|(?:\\\*){{1,3}}+"
# A raised digit after a number or a unit of length is a power.
NOTE_MARK = re.compile(
    rf"(?P<stop>[.,;:!?]?)(?:(?=[\[†‡\\])|(?<![\d⁻{RAISED_DIGITS}])(?<![\d /]m)(?<![\d /](?:[ckm]m|ft)))"
    rf"(?<!\s)(?P<label>{NOTE_LABEL})"
)
# Written where it is cited, or cited and never written.
INLINE_NOTE = re.compile(r"(?<=[\w)])([.,;:!?]?)(?:\^\[([^\[\]\n]{1,400})\]|(?<=[.!?])\[\^\d+\](?!\S))")
CELL_OR_BAR = re.compile(rf"\\.|`[^`\n]{{1,300}}`|{WIKILINK}|(?P<bar>\|)")
LINE_BREAK = re.compile(r"(?<!\\)<br\s?/?>", re.IGNORECASE)
ATTACHMENT = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp|mp[34]|m4a|wav|webm|mov|base|canvas)$", re.I)


@dataclass(frozen=True)
class Segment:
    kind: Kind
    start: int  # in the part's text
    source: str
    headings: tuple[str, ...] = ()
    lead: str = ""  # what introduces its list, table or code
    group: int = -1  # the same for the items of one list, or the rows of one table
    header: tuple[str, ...] = ()
    date_orders: str = ""  # of a row's columns
    given_cells: tuple[str, ...] = ()  # of a row whose source does not have them all, between bars
    notes: tuple[tuple[str, str], ...] = ()  # the label and the words of each footnote that it cites
    speaker: str = ""
    role: str = ""  # of a speaker whom a chat message also names
    listener: str = ""  # known when only two speak
    in_reply_to: str = ""  # the last question of the turn before
    said_at: datetime | None = None  # of a chat message that has a timestamp of its own
    is_json: bool = False  # its source is JSON, or the inside of a JSON string

    @property
    def end(self) -> int:
        return self.start + len(self.source)

    def decoded(self) -> "MappedText":
        """Its source, without JSON's quotes and escapes, or a terminal's colour codes."""
        plain = MappedText(self.source, list(range(self.start, self.end + 1)))
        if self.is_json:
            plain = plain.rewrite(JSON_ESCAPE, _unescape)
            if self.kind != "code" and "~~" in plain.text:
                plain = replace(plain, text=visible(plain.text, is_said=True))
        return plain.rewrite(COLOUR_CODE, lambda _: "")

    def plain(self) -> "MappedText":
        """Its words, without markup, and with its footnotes in brackets."""
        if self.kind == "code":
            return self.decoded()
        noted = self.decoded().rewrite(NOTE_MARK, self._note_for) if self.notes else self.decoded()
        return noted.rewrite(INLINE_NOTE, _in_brackets).rewrite(MARKUP, _unmark)

    def cells(self) -> list[str]:
        """The words of a row, by column."""
        cells = self.given_cells or split_row(self.decoded().text)
        words = (plain_cell(NOTE_MARK.sub(self._note_for, cell) if self.notes else cell) for cell in cells)
        return [with_days(cell, self.date_orders[at : at + 1]) for at, cell in enumerate(words)]

    def _note_for(self, mark: re.Match[str]) -> str:
        note = dict(self.notes).get(mark["label"])
        return mark[0] if note is None else f" ({note}){mark['stop']}" if note else mark["stop"]

    def unbreakable_spans(self) -> list[range]:
        """Where in the part's text a full stop ends no sentence."""
        spans = (match.span() for match in UNBREAKABLE.finditer(self.source))
        return [range(self.start + start, self.start + end) for start, end in spans]


@dataclass(frozen=True)
class MappedText:
    """Text that remembers where each of its characters, and its end, stood in the source."""

    text: str
    offsets: list[int]

    def rewrite(self, pattern: re.Pattern[str], meaning: Callable[[re.Match[str]], str]) -> "MappedText":
        """Replace each match with what it stands for."""
        pieces, offsets, done = [], [], 0
        for match in pattern.finditer(self.text):
            if (new := meaning(match)) == match[0]:
                continue
            pieces += [self.text[done : match.start()], new]
            offsets += self.offsets[done : match.start()] + [self.offsets[match.start()]] * len(new)
            done = match.end()
        return MappedText("".join(pieces) + self.text[done:], offsets + self.offsets[done:])

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self.offsets[start], self.offsets[end]


def plain_text(markdown: str) -> str:
    return Segment("prose", 0, markdown).plain().text.strip()


def quoted_words(quote: str, *, is_said: bool) -> str:
    """What a fact's quote says by itself, without the footnotes that it cites."""
    return plain_text(NAMED_NOTE.sub("", visible(quote, is_said=is_said)))


def cells_of(row: str) -> list[str]:
    return [plain_cell(cell) for cell in split_row(row)]


def split_row(row: str) -> list[str]:
    """A row's cells as Markdown. A bar in code or in a wikilink divides nothing."""
    inner = re.sub(r"^[\s>\ufeff]*\||(?<!\\)\|[\s\ufeff]*$", "", row)
    bars = [match.start() for match in CELL_OR_BAR.finditer(inner) if match["bar"]]
    return [
        inner[start + 1 : end].strip() for start, end in zip([-1, *bars], [*bars, len(inner)], strict=True)
    ]


def plain_cell(cell: str) -> str:
    lines = [plain_text(line.replace("\\|", "|") if "`" in line else line) for line in LINE_BREAK.split(cell)]
    return "".join(line + gap for line, gap in with_gaps(list(filter(None, lines))))


def with_gaps(lines: list[str]) -> list[tuple[str, str]]:
    """Each line of a cell, and what parts it from the next when they are set on one line."""

    def gap(line: str) -> str:
        goes_on = line.endswith(tuple(".,;:!?/&")) or line.rpartition(" ")[2] in STOP_WORDS
        return " " if goes_on else ", "

    return [*((line, gap(line)) for line in lines[:-1]), *((line, "") for line in lines[-1:])]


def read_wikilink(link: str) -> tuple[str, str, str]:
    """The note and the heading that a wikilink leads to, and the words that it shows."""
    target, _, alias = link.lstrip("!")[2:-2].replace("\\|", "|").partition("|")
    note, _, heading = (part.strip() for part in target.partition("#"))
    if link.startswith("!") and ATTACHMENT.search(note):
        return note, "", ""
    heading = "" if heading.startswith("^") else heading.rpartition("#")[2]
    name = note.rpartition("/")[2].removesuffix(".md")
    return note, heading, alias.strip() or " › ".join(filter(None, [name, heading]))


def _in_brackets(note: re.Match[str]) -> str:
    return f" ({note[2].removesuffix('.')}){note[1]}" if note[2] else note[1]


def _unescape(escape: re.Match[str]) -> str:
    return "" if escape[0] == '"' else UNSTORABLE.sub("\ufffd", json.loads(f'"{escape[0]}"'))


def _unmark(match: re.Match[str]) -> str:
    if match["entity"]:
        return html.unescape(match[0])
    if match["wikilink"]:
        return read_wikilink(match[0])[2]
    if match["box"]:
        return BOXES.get(match[0].rstrip("\ufe0f"), "(not done)")
    return " " if match["space"] else match["code"] or match["escaped"] or ""
