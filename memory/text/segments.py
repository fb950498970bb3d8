"""A segment is one piece of a text's structure: a paragraph, a list item, a table row, a turn."""

import html
import json
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from banks.input.fields import UNSTORABLE

Kind = Literal["heading", "prose", "item", "field", "row", "code"]

MASK = "█"  # stands in a source for each character that was erased
SECRET_MASK = "•"  # likewise for a secret. Its sentence is still read as a whole
HELD_MASKS = "▖▗▘▙▚▛▜▝▞▟"  # likewise for a stored secret that waits for its review
MASKED = re.compile(rf"{MASK}(?:\s*{MASK})*")
JSON_ESCAPE = re.compile(r"\\ud[89ab]\w\w\\ud[c-f]\w\w|\\u[0-9a-f]{4}|\\[\"\\/bfnrt]|\"", re.IGNORECASE)
MARKUP = re.compile(
    r"""(?P<code>`[^`\n]+`)
      | \\(?P<escaped>[!-/:-@\[-`{-~])
      | (?P<entity>&\#?\w{2,8};)
      | (?P<space>\s*\n[\s>]*|\s+|<br\s?/?>)
      | !?\[(?=[^\[\]]{0,300}\]\([^()]{0,500}(?:\([^()]{0,200}\)[^()]{0,200})?\))
      | \]\([^()]{0,500}(?:\([^()]{0,200}\)[^()]{0,200})?\)
      | (?<![\w*])\*\*(?=[^\s*]) | (?<=[^\s*])\*\*(?![\w*])
      | (?<![\w*])\*(?=\w[^*\n]{0,80}\*(?!\w)) | (?<=\w)\*(?=[\s.,;:!?]|$)
      | (?<=•{8})•+
      | \ufeff""",
    re.VERBOSE,
)
UNBREAKABLE = re.compile(r"\[[^\[\]]{1,300}\](?=[(\[])|`[^`\n]{1,300}`")  # a link's text, and code


@dataclass(frozen=True)
class Segment:
    kind: Kind
    start: int  # in the part's text
    source: str
    headings: tuple[str, ...] = ()
    lead: str = ""  # what introduces its list, table or code
    group: int = -1  # the same for the items of one list, or the rows of one table
    header: tuple[str, ...] = ()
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
        """Its source, without JSON's quotes and escapes."""
        plain = MappedText(self.source, list(range(self.start, self.end + 1)))
        return plain.rewrite(JSON_ESCAPE) if self.is_json else plain

    def plain(self) -> "MappedText":
        """Its words, without markup."""
        return self.decoded() if self.kind == "code" else self.decoded().rewrite(MARKUP)

    def unbreakable_spans(self) -> list[range]:
        """Where in the part's text a full stop ends no sentence."""
        spans = (match.span() for match in UNBREAKABLE.finditer(self.source))
        return [range(self.start + start, self.start + end) for start, end in spans]


@dataclass(frozen=True)
class MappedText:
    """Text that remembers where each of its characters, and its end, stood in the source."""

    text: str
    offsets: list[int]

    def rewrite(self, pattern: re.Pattern[str]) -> "MappedText":
        """Replace each match of `JSON_ESCAPE` or `MARKUP` with what it stands for."""
        pieces, offsets, done = [], [], 0
        for match in pattern.finditer(self.text):
            if match.lastgroup == "code":
                continue
            new = _unescape(match[0]) if pattern is JSON_ESCAPE else _unmark(match)
            pieces += [self.text[done : match.start()], new]
            offsets += self.offsets[done : match.start()] + [self.offsets[match.start()]] * len(new)
            done = match.end()
        return MappedText("".join(pieces) + self.text[done:], offsets + self.offsets[done:])

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self.offsets[start], self.offsets[end]


def plain_text(markdown: str) -> str:
    return Segment("prose", 0, markdown).plain().text.strip()


def cells_of(row: str) -> list[str]:
    inner = re.sub(r"^[\s>]*\||(?<!\\)\|\s*$", "", row)
    return [plain_text(cell) for cell in re.split(r"(?<!\\)\|", inner)]


def _unescape(escape: str) -> str:
    if escape == '"':
        return ""
    return UNSTORABLE.sub("\ufffd", json.loads(f'"{escape}"'))


def _unmark(match: re.Match[str]) -> str:
    if match["entity"]:
        return html.unescape(match[0])
    return " " if match["space"] else match["escaped"] or ""
