"""Give each footnote to the statement that it limits."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from memory.text.segments import NOTE_LABEL, NOTE_MARK, Kind, Segment, plain_text

DEFINITION = re.compile(rf"(?P<label>{NOTE_LABEL})(?(named):[ \t]*|[ \t]*(?=[^\W\d]|[\d£$€“\"]))")
MAX_NOTE_LENGTH = 400  # a longer one is not repeated in its statement
MAX_LEAD_LENGTH = 240
STATEMENT_START = re.compile(r".*[.!?] (?=[A-Z])")


def with_notes(segments: list[Segment]) -> list[Segment]:
    """A statement carries its notes. Each note stays a segment too, led by the words that it is about."""
    places = defaultdict(list)  # of each label's definitions: pages may number their notes anew
    for place, segment in enumerate(segments):
        if segment.kind == "prose" and (found := DEFINITION.match(segment.source)):
            places[found["label"]].append(place)
    if not places:
        return segments
    defined = {place: _without_label(segments[place]) for own in places.values() for place in own}
    words = {place: _as_aside(note) for place, note in defined.items()}
    noted = [defined.get(at, own) if own.source.startswith("[^") else own for at, own in enumerate(segments)]
    for place, segment in enumerate(segments):
        notes = {}
        for mark in NOTE_MARK.finditer(segment.source) if segment.kind != "code" else ():
            own = places.get(mark["label"], [])
            following = bisect_left(own, place + 1)
            if place in defined or not (following < len(own) or (own and mark["named"])):
                continue
            at = own[min(following, len(own) - 1)]
            is_repeated = words[at] and (segment.kind != "heading" or _is_header(segments, place))
            notes[mark["label"]] = words[at] if is_repeated else ""
            if not noted[at].lead:
                kind: Kind = "note" if is_repeated else "prose"
                lead = _lead(segment, mark)
                noted[at] = replace(defined[at], kind=kind, headings=segment.headings, lead=lead)
        noted[place] = replace(noted[place], notes=tuple(notes.items()))
    return list(_with_noted_headers(noted))


def _is_header(segments: list[Segment], place: int) -> bool:
    kinds = [segment.kind for segment in segments[place : place + 2]]
    return kinds == ["heading", "row"] and "|" in segments[place].source


def _with_noted_headers(segments: list[Segment]) -> Iterator[Segment]:
    """A note on a column's name limits every value below it."""
    header: tuple[str, ...] = ()
    for place, segment in enumerate(segments):
        if segment.kind != "row":
            header = tuple(segment.cells()) if segment.notes and _is_header(segments, place) else ()
        yield replace(segment, header=header) if header and segment.kind == "row" else segment


def _without_label(segment: Segment) -> Segment:
    found = DEFINITION.match(segment.source)
    assert found
    return replace(segment, start=segment.start + found.end(), source=segment.source[found.end() :])


def _as_aside(note: Segment) -> str:
    """A note's words, fit to stand in brackets inside a sentence."""
    words = plain_text(note.source) if len(note.source) <= 5 * MAX_NOTE_LENGTH else ""
    if len(words) > MAX_NOTE_LENGTH or re.fullmatch(r"<?https?://\S+", words):
        return ""
    return re.sub(r"(?<=\w{3})[.!?] (?=[A-Z])", "; ", words).removesuffix(".")


def _lead(segment: Segment, mark: re.Match[str]) -> str:
    before = segment.source[max(0, mark.start() - 4 * MAX_LEAD_LENGTH) : mark.start()]
    before = NOTE_MARK.sub(r"\g<stop>", before)
    words = (
        ", ".join(filter(None, replace(segment, source=before, given_cells=()).cells()))
        if segment.kind == "row"
        else ""
    )
    words = words or STATEMENT_START.sub(
        "", plain_text(before if segment.kind != "heading" else before.rpartition("|")[2])
    )
    return f"{words[-MAX_LEAD_LENGTH:]}:" if words else ""
