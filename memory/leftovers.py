"""An operation that stops part of the way has stored facts, and has not queued what follows from them."""

from contextlib import suppress
from typing import Any

from django.dispatch import receiver

from banks.banks import writing
from banks.errors import NotFound
from banks.models import Operation
from banks.operations import operation_stopped
from memory import lifecycle


@receiver(operation_stopped)
def follow_up(operation: Operation, **_: Any) -> None:
    if "documents" in operation.payload:
        with suppress(NotFound), writing(operation.bank):  # the bank may be gone
            lifecycle.announce(operation.bank)
