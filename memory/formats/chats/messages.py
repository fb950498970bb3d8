"""The shape that every reader of an export gives, and the transcript that is stored for it."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from memory.formats.stamps import MAX_NAME_LENGTH, THREAD_BREAK

NOT_IN_NAME = re.compile(r"\([^()]{0,60}\)|[\[\]:*\"“”<>|\\`\u200e\u200f]")  # first, "(she/her)" or "(Guest)"
SURNAME_FIRST = re.compile(r"([^\W\d][\w'’ -]*), ((?![A-Z]{2}|Inc|Ltd|Jr|Sr|PhD)[^\W\d][\w'’-]+)")
OPENS_BLOCK = re.compile(r"[#>|]|```|~~~|[-*+] |\d+[.)] .*\n")


@dataclass(frozen=True)
class Message:
    speaker: str
    text: str  # Markdown
    time: datetime | timedelta  # when it was sent, or how far into a recording it was said


@dataclass(frozen=True)
class Conversation:
    threads: list[list[Message]]
    key: str = ""  # tells it from the others in its file, and is the same in every export
    title: str = ""
    opening: str = ""  # Markdown that is nobody's message
    warnings: list[str] = field(default_factory=list)  # what could not be read

    def transcript(self) -> str:
        """Its messages as stamped lines, which retain reads as turns. Blank if it says nothing."""
        threads = (
            "\n".join(_stamped(message) for message in thread if message.text.strip())
            for thread in self.threads
        )
        return f"{self.opening}\n\n{THREAD_BREAK.join(filter(None, threads))}".strip()


def plain_name(name: str) -> str:
    """A person's name as others would say it: "Haddad, Omar (Guest)" is Omar Haddad."""
    name = " ".join(NOT_IN_NAME.sub(" ", name[: 4 * MAX_NAME_LENGTH]).split())
    if turned := SURNAME_FIRST.fullmatch(name):
        name = f"{turned[2]} {turned[1]}"
    return name[:MAX_NAME_LENGTH].strip(" -~") or "Someone"


def _stamped(message: Message) -> str:
    if isinstance(message.time, timedelta):
        seconds = int(message.time.total_seconds())
        stamp = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    else:
        stamp = message.time.isoformat(" ", "seconds")
    text = "\n".join(message.text.replace("\u200e", "").strip().splitlines())
    text = f"\n{text}" if OPENS_BLOCK.match(text) else f" {text}"
    # Only a line with no indent opens a turn, so no message can put words into another's mouth.
    return f"[{stamp}] {plain_name(message.speaker)}:" + re.sub(r"\n(?=.)", "\n ", text)
