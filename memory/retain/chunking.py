"""Cut a text into chunks along its structure. The chunks cover it exactly."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta, timezone

from memory.formats.conversations import read_transcript
from memory.formats.markdown import read_markdown
from memory.formats.records import read_json
from memory.models import Part
from memory.models.documents import digest_of
from memory.retain.engines.contract import Passage
from memory.text.segments import MASKED, Segment
from memory.text.times import mentions_time
from memory.text.visible import BLANK, visible

# Where a segment that is too long may be cut, best first.
BREAKS = [re.compile(r"[.!?]['\")]?\s+|[。！？]"), re.compile(r"\n|\\n"), re.compile(r"\s")]


@dataclass(frozen=True)
class DraftChunk:
    start: int
    text: str
    digest: str


def read_segments(text: str) -> list[Segment]:
    """A text's segments. A chat in which nobody says anything has none."""
    for read in (read_json, read_transcript):
        if (segments := read(text)) is not None:
            return segments
    return read_markdown(text) or [Segment("prose", 0, visible(text).replace(BLANK, " "))]


def split_into_chunks(
    text: str, size: int, context: str, segments: list[Segment] | None = None
) -> list[DraftChunk]:
    segments = read_segments(text) if segments is None else segments
    firsts: list[tuple[int, Segment]] = []  # where each chunk starts, and its first segment
    previous: Segment | None = None
    day: date | None = None  # of the last chunk's first message
    borrowed: dict[int, set[str]] = defaultdict(set)  # by chunk: what it takes from other places
    for segment in (piece for whole in segments for piece in _split_long_segment(whole, size)):
        if previous is None:
            firsts.append((0, segment))
        elif _starts_chunk(segment, previous, segment.end - firsts[-1][0] > size) or _starts_day(
            segment, day
        ):
            # From the start of its line, so that a speaker's name or a list's marker goes with it.
            firsts.append((max(previous.end, text.rfind("\n", previous.end, segment.start) + 1), segment))
        if not day or firsts[-1][1] is segment:
            day = segment.said_at and segment.said_at.date()
        previous = segment
        if segment.notes or segment.date_orders or segment.given_cells or segment.kind == "note":
            taken = (segment.notes, segment.date_orders, segment.given_cells, segment.lead)
            borrowed[firsts[-1][0]].add(repr(taken))
    firsts = firsts or [(0, Segment("prose", 0, ""))]
    ends = [*(start for start, _ in firsts[1:]), len(text)]
    return [
        DraftChunk(
            start,
            text[start:end],
            _digest(text[start:end], first, context + "".join(sorted(borrowed[start]))),
        )
        for (start, first), end in zip(firsts, ends, strict=True)
    ]


def passage_of(part: Part, segments: list[Segment], start: int, text: str) -> Passage:
    """The chunk that starts at `start`, as an engine reads it. `segments` are those of the whole part."""
    end = start + len(text)
    first = bisect_right(segments, start, key=lambda segment: segment.end)
    last = bisect_left(segments, end, key=lambda segment: segment.start)
    new = [
        segment
        for segment in segments[first:last]
        if not segment.speaker or segment.end > part.repeated_length
    ]
    inside = [_in_zone(segment, part) for segment in segments_within(new, start, end)]
    said_at = next((segment.said_at for segment in inside if segment.said_at), part.written_at)
    return Passage(start, text, inside, part.context, said_at)


def _in_zone(segment: Segment, part: Part) -> Segment:
    """A message's time that names no zone is in that of its item."""
    if segment.said_at is None or segment.said_at.tzinfo:
        return segment
    zone = timezone(timedelta(seconds=part.utc_offset))
    return replace(segment, said_at=segment.said_at.replace(tzinfo=zone))


def segments_within(segments: list[Segment], start: int, end: int) -> list[Segment]:
    """The segments of one chunk, trimmed to it, and without what has been erased."""
    inside = []
    for segment in segments:
        first, last = max(0, start - segment.start), min(end, segment.end) - segment.start
        if first < last:
            edges = [edge for match in MASKED.finditer(segment.source, first, last) for edge in match.span()]
            bounds = [first, *edges, last]
            inside += [_trimmed(segment, *span) for span in zip(bounds[::2], bounds[1::2], strict=True)]
    return [segment for segment in inside if segment.source]


def _trimmed(segment: Segment, first: int, last: int) -> Segment:
    source = segment.source[first:last]
    trimmed = source if segment.kind == "code" else source.lstrip()
    kind = "field" if segment.kind == "row" and first else segment.kind  # its cells have lost their header
    return replace(segment, kind=kind, start=segment.start + last - len(trimmed), source=trimmed.rstrip())


def _starts_chunk(segment: Segment, previous: Segment, is_full: bool) -> bool:
    if previous.kind == "heading" and not is_full:
        return False  # a heading stays with what it heads
    is_section = segment.kind == "heading" and "|" not in segment.source and not segment.speaker
    return is_full or is_section


def _starts_day(segment: Segment, day: date | None) -> bool:
    """An LLM counts "yesterday" from one day for each chunk. But a late answer stays with its question."""
    is_other_day = bool(day and segment.said_at and segment.said_at.date() != day)
    return is_other_day and (not segment.in_reply_to or mentions_time(segment.source))


def _split_long_segment(segment: Segment, size: int) -> Iterator[Segment]:
    start, source = 0, segment.source
    while len(source) - start > size:
        window = (start + size // 3, start + size)
        breaks = ([match.end() for match in pattern.finditer(source, *window)] for pattern in BREAKS)
        end = next((ends[-1] for ends in breaks if ends), start + size)
        yield replace(segment, start=segment.start + start, source=source[start:end])
        start = end
    yield replace(segment, start=segment.start + start, source=source[start:])


def _digest(text: str, first: Segment, context: str) -> str:
    read_with = (first.headings, first.lead, first.header, first.speaker, first.in_reply_to, context)
    return digest_of(repr((text.rstrip(), read_with)) + (first.said_at.isoformat() if first.said_at else ""))
