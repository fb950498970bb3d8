"""Queue consolidation for an operation that stored some facts, and then failed or was cancelled."""

from typing import Any

from banks import operations
from banks.lock import writing
from banks.models import Operation
from memory import lifecycle

KIND = "follow_up"


def queue_follow_up(operation: Operation, **_: Any) -> None:
    """Queue `follow_up`. Cancelling must not wait for the bank's lock, which the operation may hold."""
    if operation.payload.get("documents"):
        operations.enqueue(operation.bank, KIND)


def follow_up(operation: Operation) -> None:
    with writing(operation.bank):
        lifecycle.queue_next_work(operation.bank)
