"""Choose how a bank's chunks are read, and read them. A dry run ends here."""

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import replace

from banks import llm
from banks.models import Bank
from memory.engines.contract.extract import DraftFact, Passage
from memory.engines.llm.excerpt import Excerpt
from memory.engines.llm.extract import Extraction, as_written
from memory.engines.local import extract as local
from memory.models import Part
from memory.retain import chunking
from memory.segments import Segment


def uses_llm(bank: Bank) -> bool:
    return llm.is_configured() and not bank.config.keeps_chunks_whole


def passage_of(part: Part, segments: list[Segment], start: int, text: str) -> Passage:
    """`segments` are those of the whole part."""
    end = start + len(text)
    first = bisect_right(segments, start, key=lambda segment: segment.end)
    last = bisect_left(segments, end, key=lambda segment: segment.start)
    return Passage(
        start, text, chunking.within(segments[first:last], start, end), part.context, part.local_time
    )


def draft_facts(bank: Bank, passages: list[Passage], counts: Counter[str]) -> list[list[DraftFact]]:
    """The facts of each passage. `counts` gains what the server overruled of a model's work."""
    readings = local.extract(bank, passages)
    pairs = zip(passages, readings, strict=True)
    if bank.config.keeps_chunks_whole:
        return [_whole(bank, passage, reading) for passage, reading in pairs]
    if uses_llm(bank):
        return [Extraction(bank, passage, reading, counts).facts() for passage, reading in pairs]
    return readings


def _whole(bank: Bank, passage: Passage, reading: list[DraftFact]) -> list[DraftFact]:
    excerpt = Excerpt.of(passage, reading)
    if not excerpt.lines:
        return []
    draft = as_written(excerpt, passage, reading)
    return [
        replace(draft, names=[], occurred=None) if bank.config.retain_extraction_mode == "chunks" else draft
    ]
