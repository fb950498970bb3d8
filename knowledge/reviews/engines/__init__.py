"""Judge whether a memory contradicts a claim of a pinned block, with the engine that is configured."""

from banks.llm import choose_engine
from banks.models import Bank
from knowledge.reviews.claims import Dispute
from knowledge.reviews.engines import llm, local
from knowledge.reviews.engines.local import is_contradiction

__all__ = ["confirm_disputes", "is_contradiction"]


def confirm_disputes(bank: Bank, possible: list[Dispute]) -> list[Dispute]:
    """Keep the disputes in which the claim and the memory cannot both hold."""
    return choose_engine(local=local.confirm_disputes, llm=llm.confirm_disputes)(bank, possible)
