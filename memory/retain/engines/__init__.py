"""Extract facts from passages. This is the only way to either engine."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import accumulate

from banks.llm import calls_at_once, choose_engine, in_parallel
from banks.models import Bank
from memory.retain.engines.contract import DraftFact, Extracted, Passage
from memory.retain.engines.llm import extract as llm_engine
from memory.retain.engines.llm.drafting import as_written
from memory.retain.engines.llm.excerpt import Excerpt
from memory.retain.engines.local import extract as local_engine
from memory.retain.engines.local.pasted import is_pasted as is_pasted  # for both engines

MAX_BATCH_SIZE = 64  # chunks
MAX_LOCAL_BATCH_LENGTH = 12_000  # characters. Other writers wait while their facts are stored


def engine_name(bank: Bank) -> str:
    """Which engine extracts a bank's facts. Keeping chunks whole needs no LLM."""
    return "local" if bank.config.keeps_chunks_whole else choose_engine(local="local", llm="llm")


def batch_size(bank: Bank, texts: list[str]) -> int:
    """How many of these chunks to extract at once, from the first on."""
    if engine_name(bank) == "llm":
        return calls_at_once()
    return max(1, sum(length <= MAX_LOCAL_BATCH_LENGTH for length in accumulate(map(len, texts))))


def extract(bank: Bank, passages: list[Passage]) -> Iterable[Extracted]:
    """The facts of each passage, in order. An LLM is asked about all of them at once.

    The local engine always reads first: its drafts tell the other ways who speaks, and what is small talk.
    """
    pairs = list(zip(passages, local_engine.extract(bank, passages), strict=True))
    if engine_name(bank) == "llm":
        return in_parallel([partial(llm_engine.extract, bank, passage, drafts) for passage, drafts in pairs])
    if bank.config.keeps_chunks_whole:
        return [Extracted(_as_one_fact(bank, passage, drafts)) for passage, drafts in pairs]
    return [Extracted(drafts) for _, drafts in pairs]


def _as_one_fact(bank: Bank, passage: Passage, local_drafts: list[DraftFact]) -> list[DraftFact]:
    excerpt = Excerpt.of(passage, local_drafts)
    if not excerpt.lines:
        return []
    draft = as_written(excerpt, passage, local_drafts)
    is_bare = bank.config.retain_extraction_mode == "chunks"
    return [replace(draft, names=[], occurred=None) if is_bare else draft]
