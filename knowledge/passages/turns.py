"""Where the messages of a conversation begin, and how a page labels them."""

import re
from collections.abc import Iterator

from knowledge.passages.sections import Section
from memory.text.rendering import escape
from memory.text.times import spoken_day
from memory.text.visible import Change


def turn_labels(section: Section, text: str) -> Iterator[Change]:
    """Put each message's sender and day in place of its stamp. `text` is the section's, below its heading."""
    offset, done = section.heading.end, 0
    for segment in section.source.segments if section.source.is_chat else []:
        start = segment.start - offset
        if segment.speaker and 0 <= start < len(text):
            line = re.compile(rf"^.*{re.escape(segment.speaker)}.*", re.MULTILINE)
            if stamps := list(line.finditer(text, done, start)):
                day = f", {spoken_day(segment.said_at)}" if segment.said_at else ""
                name = escape(segment.speaker[:1].upper() + segment.speaker[1:])
                gap = " " if stamps[-1].end() == start else "\n\n"
                yield *stamps[-1].span(), f"\n\n**{name}{day}:**{gap}"
        done = max(done, segment.end - offset)
