"""The retain operation: extract the facts of every chunk that still waits."""

import time
from bisect import bisect_left, bisect_right
from functools import lru_cache

from banks import operations
from banks.banks import writing
from banks.models import Operation
from memory import index, lifecycle
from memory.engines.contract.extract import Passage
from memory.engines.local import extract as local
from memory.models import Chunk, Part
from memory.retain import chunking, facts
from memory.segments import Segment

KIND = "retain"
CHUNKS_AT_ONCE = 24
TURN_SECONDS = 20  # then a worker lets other banks have a turn


@operations.handles(KIND)
def extract_waiting_chunks(operation: Operation) -> bool:
    bank, documents = operation.bank, operation.payload["documents"]
    waiting = Chunk.objects.filter(part__document__in=documents, part__is_retired=False, is_extracted=False)
    operations.report(operation, total=operation.done + waiting.count())
    deadline = time.monotonic() + TURN_SECONDS
    read = lru_cache(maxsize=1)(_read)
    while chunks := list(waiting.select_related("part").order_by("part", "start")[:CHUNKS_AT_ONCE]):
        drafts = local.extract(bank, [_passage(chunk, read(chunk.part)) for chunk in chunks])
        built = [new for chunk, its in zip(chunks, drafts, strict=True) for new in facts.build(chunk, its)]
        index.prepare([each.fact for each in built])
        with writing(bank) as change:
            added = operation.result.get("facts", 0) + facts.save(bank, chunks, built, change)
            operations.report(operation, done=operation.done + len(chunks), result={"facts": added})
        if operation.payload["async"] and time.monotonic() > deadline:
            return True
    with writing(bank):
        lifecycle.drop_empty_history(documents)
        lifecycle.announce(bank)
    return False


def _read(part: Part) -> list[Segment]:
    return chunking.read(part.text())


def _passage(chunk: Chunk, segments: list[Segment]) -> Passage:
    start, end = chunk.start, chunk.start + len(chunk.text)
    first = bisect_right(segments, start, key=lambda segment: segment.end)
    last = bisect_left(segments, end, key=lambda segment: segment.start)
    inside = chunking.within(segments[first:last], start, end)
    return Passage(start, chunk.text, inside, chunk.part.context, chunk.part.local_time)
