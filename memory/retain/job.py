"""The retain operation: extract the facts of every chunk that still waits."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import TypedDict

from django.db.models import QuerySet

from banks import operations
from banks.lock import writing
from banks.models import Bank, Operation
from memory import index, lifecycle, support
from memory.erasure import user_names
from memory.models import Chunk, Fact, Part
from memory.retain import background, chunking, engines, facts, history
from memory.retain.engines.contract import Extracted, Passage
from memory.retain.user_names import UserNames
from memory.text.segments import Segment

KIND = "retain"


# An operation reads only its own parts, so that appends at the same time share no work.
# "async" is false while a caller waits for it.
Payload = TypedDict(
    "Payload", {"documents": list[int], "parts": list[int], "items_count": int, "async": bool}
)


def payload_for(parts: list[Part], items_count: int, *, in_background: bool = True) -> Payload:
    documents, keys = sorted({part.document_id for part in parts}), [part.pk for part in parts]
    return {"documents": documents, "parts": keys, "items_count": items_count, "async": in_background}


def extract_waiting_chunks(operation: Operation) -> bool:
    """Extract and store facts, and queue what follows from them."""
    if extract_batches(operation):
        return True
    with writing(operation.bank):
        lifecycle.drop_empty_history(operation.payload["documents"])
        lifecycle.queue_next_work(operation.bank)
    return False


def extract_batches(operation: Operation) -> bool:
    """Extract and store facts, a batch of chunks at a time. Returns whether more may be left."""
    waiting = _waiting(operation)
    operations.report(operation, total=operation.done + waiting.count())
    strategies = waiting.order_by("part__strategy").values_list("part__strategy", flat=True).distinct()
    return any(
        _extract(operation, operation.bank.with_strategy(name), waiting.filter(part__strategy=name))
        for name in strategies
    )


def _extract(operation: Operation, bank: Bank, waiting: QuerySet[Chunk]) -> bool:
    payload: Payload = operation.payload
    read = lru_cache(maxsize=1)(_read)
    while chunks := list(waiting.select_related("part").order_by("part", "start")[: engines.MAX_BATCH_SIZE]):
        chunks = chunks[: engines.batch_size(bank, [chunk.text for chunk in chunks])]
        users = UserNames(bank)
        passages = [users.with_user(_passage(chunk, read), chunk.part) for chunk in chunks]
        has_llm, befores = engines.engine_name(bank) == "llm", {}
        for at, (chunk, passage) in enumerate(zip(chunks, passages, strict=True)):
            if has_llm:
                befores[chunk] = background.text_before(chunk)
                passages[at] = background.added_to(passage, chunk.part, befores[chunk])
            elif background.opens_appended_turn(chunk, passage):
                befores[chunk] = background.text_before(chunk)
                passages[at] = background.with_question(passage, befores[chunk])
        done: list[Extracted] = []
        try:
            for extracted in engines.extract(bank, passages):
                done.append(extracted)
        finally:  # what was paid for before a failure is kept
            if done:
                _save(operation, chunks[: len(done)], passages, done, befores)
        if payload["async"] and operations.turn_is_over(operation):
            return True
    return False


def _waiting(operation: Operation) -> QuerySet[Chunk]:
    parts = operation.payload["parts"]
    return Chunk.objects.filter(part__in=parts, part__is_retired=False, is_extracted=False)


def _save(
    operation: Operation,
    chunks: list[Chunk],
    passages: list[Passage],
    extracted: list[Extracted],
    befores: dict[Chunk, str],
) -> None:
    """Store these chunks' facts. `befores` has the text before each chunk, if the engine was given that."""
    read = zip(chunks, passages, extracted, strict=False)
    built = [new for chunk, passage, result in read for new in facts.build(chunk, result.facts, passage)]
    index.prepare([item.fact for item in built])
    counts = Counter(operation.result)
    counts.update(sum((result.corrections for result in extracted), Counter()))
    with writing(operation.bank) as change, history.counting_facts(operation, chunks):
        # Facts may have words from the text before. If that was erased meanwhile, they are read again.
        erased = {chunk for chunk, text in befores.items() if text and text != background.text_before(chunk)}
        for chunk, result in zip(chunks, extracted, strict=True):
            for refused in result.refusals if chunk not in erased else ():
                support.record_refusal(operation.bank, replace(refused, chunks=[chunk]))
        chunks = [chunk for chunk in chunks if chunk not in erased]
        # What a reprocessed chunk said stays in recall until this moment; what it says again is revived.
        still_waiting = _waiting(operation).filter(pk__in=[chunk.pk for chunk in chunks])
        chunk_keys = list(still_waiting.values_list("pk", flat=True))
        lifecycle.retire(Fact.objects.filter(chunk__in=chunk_keys), change)
        counts["facts"] += facts.save(operation.bank, chunks, built, change)
        # The chat that gave a name may have been erased meanwhile.
        borrowed = {item.fact.borrowed_name for item in built} - {""}
        user_names.take_back(
            operation.bank, borrowed, change, among=Fact.objects.filter(chunk__in=chunk_keys)
        )
        operations.report(operation, done=operation.done + len(chunks), result=dict(counts))


def _passage(chunk: Chunk, read: Callable[[Part], list[Segment]]) -> Passage:
    is_whole_part = len(chunk.text) == chunk.part.length
    segments = chunking.read_segments(chunk.text) if is_whole_part else read(chunk.part)
    return chunking.passage_of(chunk.part, segments, chunk.start, chunk.text)


def _read(part: Part) -> list[Segment]:
    return chunking.read_segments(part.text())
