"""The retain operation: extract the facts of every chunk that still waits."""

import time
from collections import Counter
from functools import lru_cache

from banks import operations
from banks.banks import writing
from banks.models import Operation
from memory import index, lifecycle
from memory.models import Chunk, Fact, Part
from memory.retain import chunking, drafting, facts, history
from memory.segments import Segment

KIND = "retain"
CHUNKS_AT_ONCE = 24
TURN_SECONDS = 20  # then a worker lets other banks have a turn


def payload_for(parts: list[Part]) -> dict[str, list[int]]:
    """An operation reads only its own parts, so that appends at the same time share no work."""
    return {"documents": sorted({part.document_id for part in parts}), "parts": [part.pk for part in parts]}


@operations.handles(KIND)
def extract_waiting_chunks(operation: Operation) -> bool:
    bank = operation.bank
    waiting = Chunk.objects.filter(
        part__in=operation.payload["parts"], part__is_retired=False, is_extracted=False
    )
    operations.report(operation, total=operation.done + waiting.count())
    deadline = time.monotonic() + TURN_SECONDS
    read = lru_cache(maxsize=1)(_read)
    at_once = 1 if drafting.uses_llm(bank) else CHUNKS_AT_ONCE  # what was paid for is saved at once
    while chunks := list(waiting.select_related("part").order_by("part", "start")[:at_once]):
        counts = Counter(operation.result)
        passages = [drafting.passage_of(each.part, read(each.part), each.start, each.text) for each in chunks]
        drafts = drafting.draft_facts(bank, passages, counts)
        built = [new for chunk, its in zip(chunks, drafts, strict=True) for new in facts.build(chunk, its)]
        index.prepare([each.fact for each in built])
        with writing(bank) as change, history.counting(operation, chunks):
            # What a reprocessed chunk said stays in recall until this moment; what it says again is revived.
            still_waiting = waiting.filter(pk__in=[chunk.pk for chunk in chunks])
            lifecycle.retire(Fact.objects.filter(chunk__in=still_waiting), change)
            counts["facts"] += facts.save(bank, chunks, built, change)
            operations.report(operation, done=operation.done + len(chunks), result=dict(counts))
        if operation.payload["async"] and time.monotonic() > deadline:
            return True
    with writing(bank):
        lifecycle.drop_empty_history(operation.payload["documents"])
        lifecycle.announce(bank)
    return False


def _read(part: Part) -> list[Segment]:
    return chunking.read(part.text())
