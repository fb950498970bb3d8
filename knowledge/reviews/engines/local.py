"""Judge disputes with no LLM: rows by their cells, and sentences as consolidation does."""

from banks.models import Bank
from knowledge.reviews.claims import Dispute
from memory.inference import parse
from memory.inference.judges import contradicts
from memory.text.layout import Layout


def confirm_disputes(_bank: Bank, possible: list[Dispute]) -> list[Dispute]:
    return list(filter(is_contradiction, possible))


def is_contradiction(dispute: Dispute) -> bool:
    old, new = dispute.claim.layout, Layout.of(dispute.memory)
    if old.kind == new.kind == "row" and old.header == new.header:
        return old.cells[0] == new.cells[0] and old.cells != new.cells
    return new.kind != "code" and any(contradicts(said, new.statement) for said in _readings(old.statement))


def _readings(sentence: str) -> list[str]:
    """A sentence, and for an instruction also what it takes for granted: that the thing can be done."""
    words = parse([sentence])[0]
    is_instruction = len(words) > 1 and words[0].tag_ == "VB" and words[0].dep_ == "ROOT"
    return [sentence, f"You can {sentence[0].lower()}{sentence[1:]}"] if is_instruction else [sentence]
