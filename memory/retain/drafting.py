"""Choose how a bank's chunks are read, and read them. A dry run ends here."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from banks import llm
from banks.models import Bank
from memory.models import Part
from memory.retain import chunking
from memory.retain.engines.contract import DraftFact, Passage
from memory.retain.engines.llm.excerpt import Excerpt
from memory.retain.engines.llm.extract import Extraction, as_written
from memory.retain.engines.local import extract as local
from memory.text.segments import Segment


class Drafted(NamedTuple):
    facts: list[DraftFact]
    overruled: Counter[str]  # how often the server did not take a model's word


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


def draft_facts(bank: Bank, passages: list[Passage]) -> Iterable[Drafted]:
    """The facts of each passage, in order. An LLM is asked about all of them at once."""
    pairs = list(zip(passages, local.extract(bank, passages), strict=True))
    if bank.config.keeps_chunks_whole:
        return [Drafted(_whole(bank, passage, reading), Counter()) for passage, reading in pairs]
    if uses_llm(bank):
        return llm.in_parallel([partial(_by_llm, bank, passage, reading) for passage, reading in pairs])
    return [Drafted(reading, Counter()) for _, reading in pairs]


def _by_llm(bank: Bank, passage: Passage, reading: list[DraftFact]) -> Drafted:
    extraction = Extraction(bank, passage, reading)
    return Drafted(extraction.facts(), extraction.counts)


def _whole(bank: Bank, passage: Passage, reading: list[DraftFact]) -> list[DraftFact]:
    excerpt = Excerpt.of(passage, reading)
    if not excerpt.lines:
        return []
    draft = as_written(excerpt, passage, reading)
    return [
        replace(draft, names=[], occurred=None) if bank.config.retain_extraction_mode == "chunks" else draft
    ]
