"""What the knowledge layer does when memories change. This runs inside their transaction: rows only."""

from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from banks.models import Bank
from knowledge.models import Block, MentalModel
from knowledge.refresh import queue_refresh
from knowledge.refresh.staleness import changes_since
from memory.signals import memories_changed


@receiver(memories_changed)
def follow_memories(bank: Bank, erased: Sequence[int], **_: Any) -> None:
    if erased:
        _redact(erased)
    for model in MentalModel.objects.filter(
        bank=bank, trigger__refresh_after_consolidation=True, page__trashed_at=None
    ):
        model.bank = bank
        if model.seen is None or changes_since(model).exists():
            queue_refresh(model)


def _redact(erased: Sequence[int]) -> None:
    """Blocks that rest on an erased fact go, from every revision."""
    blocks = Block.objects.filter(citations__fact__in=erased, is_pinned=False)
    for model in MentalModel.objects.filter(revision__blocks__in=blocks).distinct():
        queue_refresh(model, "a source was erased")
    blocks.delete()
