"""Tell what WhatsApp itself wrote into an exported chat from what people said."""

import re

from memory.formats.stamps import Stamp

MARK = "\u200e"  # an iPhone sets it before each notice and attachment, in every language
NOTICE = re.compile(
    r"\A(?:<[^<>\n]{1,80}>|null|\S+\.\w{2,5} \([\w ]{1,30}\)"  # "<Media omitted>", "a.jpg (file attached)"
    r"|(?:image|video|audio|sticker|GIF|document|Contact card) omitted|Missed (?:voice|video) call"
    r"|(?:This message was|You) deleted(?: this message)?\.?|[^\n]{1,200} • \u200e\d+ \w+ \u200e.*"  # a PDF
    r"|Messages (?:and calls|to this \w+) are .{0,20}end-to-end.*)[ \t]*(?=[\r\n]|\Z)"
)
ADDITION = re.compile(rf"{MARK}(?:<[^<>\n]{{1,200}}>|\w+ omitted)\s*\Z|<This message was edited>\s*\Z")


def is_whatsapp(stamps: list[Stamp]) -> bool:
    """Whether the lines have Android's form, or an iPhone's."""
    first = stamps[0].match
    is_android = (first["dash"] or " ").strip() in ("-", "–") and not first["second"]
    is_iphone = bool(first["bracket"] and first["second"] and not first["zone"] and "," in first[0][:14])
    return bool(first["date"] and (is_android or is_iphone)) or MARK in first.string


def spoken_span(message: str) -> tuple[int, int]:
    """Where a message has its sender's words: a picture may have a caption, and a notice has none."""
    if message.startswith(MARK) and f"\n{MARK}" not in message.rstrip(MARK):  # a poll's options have it too
        return 0, 0
    notice, addition = NOTICE.match(message), ADDITION.search(message)
    return notice.end() if notice else 0, addition.start() if addition else len(message)
