"""Read a whole bank again with today's engine: first its facts, then its observations."""

from banks import operations
from banks.lock import writing
from banks.models import Bank, Operation
from memory import lifecycle
from memory.consolidation.control import clear_observations
from memory.models import Chunk, Entity, Part
from memory.models.documents import DocumentEvent
from memory.retain import job

KIND = "reprocess_bank"


def reprocess_bank(bank: Bank) -> Operation:
    """Queue the work. Asked again while it is under way, this gives the same operation."""
    with writing(bank):
        if running := Operation.objects.filter(bank=bank, kind=KIND, status__in=Operation.UNFINISHED).first():
            return running
        parts = Part.objects.filter(bank=bank, is_retired=False)
        Chunk.objects.filter(part__in=parts).update(is_extracted=False)
        Entity.objects.filter(bank=bank, is_curated=False).update(kind=Entity.Kind.CONCEPT)  # judged anew
        keys = list(parts.only("document"))
        operation = operations.enqueue(bank, KIND, job.payload_for(keys, len(keys)))
        DocumentEvent.objects.bulk_create(
            (
                DocumentEvent(
                    bank=bank, document_id=key, kind=DocumentEvent.Kind.REPROCESS, operation=operation
                )
                for key in operation.payload["documents"]
            ),
            batch_size=1000,
        )
    return operation


def read_again(operation: Operation) -> bool:
    """Observations stay in recall until all facts are read. Those that a person ruled on stay for good."""
    if job.extract_batches(operation):
        return True
    bank = operation.bank
    if bank.config.enable_observations:  # or nothing would take their place
        clear_observations(bank)
    with writing(bank):
        lifecycle.queue_next_work(bank)
    return False
