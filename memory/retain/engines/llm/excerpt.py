"""A passage as a model reads it, and the way back from its words to the source."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

from rapidfuzz import fuzz

from memory.retain.engines.contract import DraftFact, Passage
from memory.text.layout import Layout
from memory.text.segments import MappedText, Segment
from memory.text.terms import terms_of

Span = tuple[int, int]

NUMERAL = re.compile(r"\d+(?:[.,:]\d+)*")
SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
# Models tidy punctuation and typos when they copy. A short quote has too little to be known by.
MIN_FUZZY_SCORE, MIN_FUZZY_LENGTH = 88, 20
MAX_WIDENING = 400  # characters that a quote may gain on each side, to be whole sentences


@dataclass(frozen=True)
class Line:
    segment: Segment
    label: str  # what is shown before its words: a speaker, or a marker
    words: MappedText

    @property
    def text(self) -> str:
        return self.label + self.words.text

    def part(self, start: int, end: int) -> "Line":
        words = MappedText(self.words.text[start:end], self.words.offsets[start : end + 1])
        return replace(self, words=words)

    def sentences(self) -> list["Line"]:
        text = self.words.text
        breaks = [match.span() for match in SENTENCE_BREAK.finditer(text) if self.segment.kind != "row"]
        starts, ends = [0, *(end for _, end in breaks)], [*(start for start, _ in breaks), len(text)]
        return [self.part(*span) for span in zip(starts, ends, strict=True) if text[slice(*span)].strip()]


@dataclass(frozen=True)
class Excerpt:
    lines: list[Line]

    @classmethod
    def of(cls, passage: Passage, local_drafts: list[DraftFact]) -> "Excerpt":
        """A passage's lines, with speakers called what the local engine calls them."""
        names = {
            segment.speaker: draft.speaker
            for segment in passage.segments
            for draft in drafts_from([segment], local_drafts)
        }
        worded = [segment for segment in passage.segments if segment.kind != "heading"] or passage.segments
        lines = [_line(segment, names.get(segment.speaker, segment.speaker)) for segment in worded]
        return cls([line for line in lines if line.words.text.strip()])

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @property
    def span(self) -> Span:
        """In the part's text."""
        return self.lines[0].words.offsets[0], self.lines[-1].words.offsets[-1]

    def find(self, quote: str, after: int) -> Span | None:
        """Where a quote stands in this text. Words that are there twice are looked for from `after` first."""
        if not re.search(r"\w", quote):
            return None
        pattern = re.compile(r"\s+".join(map(re.escape, quote.split())), re.IGNORECASE)
        if match := pattern.search(self.text, after) or pattern.search(self.text):
            return match.span()
        if len(quote) < MIN_FUZZY_LENGTH or len(quote) > 2 * len(self.text):
            return None
        near = fuzz.partial_ratio_alignment(quote, self.text, score_cutoff=MIN_FUZZY_SCORE)
        return (near.dest_start, near.dest_end) if near else None

    def around(self, span: Span) -> "Excerpt":
        """The whole sentences that a span of this text touches: a fragment could leave out a "not"."""
        lines, place = [], 0
        for line in self.lines:
            place += len(line.label)
            start, end = max(span[0] - place, 0), span[1] - place
            if re.search(r"\w", line.words.text[start : max(end, 0)]):
                lines.append(line if line.segment.kind in ("row", "code") else _widened(line, start, end))
            place += len(line.words.text) + 1
        return Excerpt(lines)

    def supporting_span(self, fact: str, span: Span) -> Span:
        """The span, or if it shares no word with its fact, the sentence that shares most.

        What another speaker said is only added: "Yes" is the right quote for the answer to their question.
        """
        wanted = set(terms_of(fact))
        quoted = self.around(span).lines

        def shared(line: Line) -> int:
            return len(wanted.intersection(terms_of(line.words.text)))

        best = max((sentence for line in self.lines for sentence in line.sentences()), key=shared)
        if any(map(shared, quoted)) or not shared(best):
            return span
        start, end = self.find(best.words.text, 0) or span
        is_theirs = best.label == quoted[0].label
        return (start, end) if is_theirs else (min(start, span[0]), max(end, span[1]))

    def with_numbers_of(self, fact: str, span: Span) -> Span:
        """A span, stretched over the numbers that a fact took from elsewhere in this text.

        A reader must find them in the quote, and erasing their sentence must reach this fact.
        """
        places = [span]
        for number in set(NUMERAL.findall(fact)):
            found = [match.span() for match in NUMERAL.finditer(self.text) if match[0] == number]
            places += sorted(found, key=lambda place: max(span[0] - place[1], place[0] - span[1]))[:1]
        return min(start for start, _ in places), max(end for _, end in places)

    def halves(self) -> list["Excerpt"]:
        """Its two halves, or none when it is one sentence."""
        lines = self.lines if len(self.lines) > 1 else self.lines[0].sentences()
        middle = len(lines) // 2
        return [Excerpt(lines[:middle]), Excerpt(lines[middle:])] if middle else []


def drafts_from(segments: list[Segment], drafts: list[DraftFact]) -> list[DraftFact]:
    """The drafts that end in these segments. An answer's span starts in the question, in another's turn."""
    return [
        draft for draft in drafts if any(segment.start < draft.end <= segment.end for segment in segments)
    ]


def _line(segment: Segment, speaker: str) -> Line:
    label = f"{speaker}: " if speaker else "- " if segment.kind == "item" else ""
    if segment.kind != "row":
        return Line(segment, label, segment.plain())
    cells = segment.cells()
    header = [*segment.header, *[""] * (len(cells) - len(segment.header))]
    row = Layout("row", header=header, cells=cells).statement
    return Line(segment, label, MappedText(row, [segment.start] * len(row) + [segment.end]))


def _widened(line: Line, start: int, end: int) -> Line:
    text = line.words.text
    quoted = text[start:end]
    start, end = start + len(quoted) - len(quoted.lstrip(" .!?")), start + len(quoted.rstrip())
    breaks = [match.span() for match in SENTENCE_BREAK.finditer(text)]
    first = max((after for _, after in breaks if after <= start), default=0)
    last = min((before for before, _ in breaks if before >= end), default=len(text))
    start = first if start - first < MAX_WIDENING else start
    return line.part(start, last if last - end < MAX_WIDENING else end)
