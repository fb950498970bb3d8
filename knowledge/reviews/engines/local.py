"""Judge disputes with no LLM: rows by their cells, and sentences as consolidation does."""

from banks.models import Bank
from knowledge.reviews.claims import Dispute
from memory.inference.judges import contradicts
from memory.text.layout import Layout


def confirm_disputes(_bank: Bank, possible: list[Dispute]) -> list[Dispute]:
    return list(filter(is_contradiction, possible))


def is_contradiction(dispute: Dispute) -> bool:
    old, new = dispute.claim.layout, Layout.of(dispute.memory)
    if old.kind == new.kind == "row" and old.header == new.header:
        return old.cells[0] == new.cells[0] and old.cells != new.cells
    return new.kind != "code" and contradicts(old.statement, new.statement)
