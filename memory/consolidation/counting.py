"""Count what a consolidation does to a bank's observations, for its webhook event."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Count, Q
from django.utils import timezone

from banks.models import Operation
from memory.index import totals
from memory.models import Memory, Observation

COUNTS = ("observations_created", "observations_updated", "observations_deleted")


@contextmanager
def counting(operation: Operation, change: int) -> Iterator[None]:
    """Count what is done in one hold of the bank's lock. So no other writer's work counts."""
    started, before = timezone.now(), _size(operation)
    yield
    written = Observation.objects.valid().filter(bank=operation.bank_id, changed=change, profile_of=None)
    created, updated = written.aggregate(
        created=Count("pk", filter=Q(created_at__gte=started)),
        updated=Count("pk", filter=Q(created_at__lt=operation.created_at)),
    ).values()
    counts = created, updated, max(before + created - _size(operation), 0)  # a retired one may have come back
    if any(counts):
        total = Counter(counts_of(operation)) + Counter(dict(zip(COUNTS, counts, strict=True)))
        operation.payload = operation.payload | total
        Operation.objects.filter(pk=operation.pk, lease=operation.lease).update(payload=operation.payload)


def counts_of(operation: Operation) -> dict[str, int]:
    return {name: operation.payload.get(name, 0) for name in COUNTS}


def _size(operation: Operation) -> int:
    return totals.memories_by_type(operation.bank)[Memory.Type.OBSERVATION]
