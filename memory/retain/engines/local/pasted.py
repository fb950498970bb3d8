"""Tell where a turn goes over into a pasted or drafted message, when no colon leads in to it."""

import re
from itertools import pairwise, takewhile

from memory.inference import parse
from memory.retain.engines.local import lasting
from memory.text.segments import Segment

SALUTATION = re.compile(r"(?:Dear|Hi|Hello|Hey)(?: [\w.'’-]+){1,3}[,:][ \t]*\r?\n")
PASSED_ON = re.compile(
    r"(?i)\b(?:sent|wrote|texted|e?mailed|messaged|forwarded|posted)(?: me| us)? this\b"
    r"(?! (?:morning|afternoon|evening|week|weekend|month|year)\b)"
    r"|\b(?:got|received) this (?:\w+ )?from\b"
)
# Higher than before a colon: what follows "can you help with this?" is often the speaker's own.
MIN_DRAFT_PROBABILITY = 0.8
MAX_LEAD_LENGTH = 200  # characters at a paragraph's end


def is_letter(paragraph: Segment) -> bool:
    return bool(SALUTATION.match(paragraph.decoded().text))


def is_announced_by(paragraph: Segment) -> bool:
    """Whether it ends by saying that a message follows, or by asking for work on one."""
    ending = paragraph.plain().text.strip()[-MAX_LEAD_LENGTH:]
    last = re.split(r"[.!?] ", ending)[-1]
    said, lead = parse([last, f"{last.rstrip('?.!: ')}:"])
    asks_for_work = lasting.probability("draft", lead[:]) >= MIN_DRAFT_PROBABILITY
    return bool(PASSED_ON.search(ending)) or (asks_for_work and not lasting.is_lasting(said[:]))


def is_pasted(place: int, segments: list[Segment]) -> bool:
    """Whether such a message has begun before this place, in the same turn."""
    back = [segment for segment in reversed(segments) if segment.start <= place]
    turn = takewhile(lambda segment: segment.speaker == back[0].speaker, back)
    return any(is_letter(segment) or is_announced_by(before) for segment, before in pairwise(turn))
