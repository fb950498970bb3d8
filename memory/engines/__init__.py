"""The language tasks, each handed to the engine that this server runs."""

from banks.models import Bank
from memory.engines.contract import Brief, Case, DraftBlock, DraftFact, Passage, Verdict
from memory.engines.local import consolidate as local_consolidate
from memory.engines.local import extract as local_extract
from memory.engines.local import write as local_write


def extract(bank: Bank, passages: list[Passage]) -> list[list[DraftFact]]:
    return local_extract.extract(bank, passages)


def consolidate(bank: Bank, cases: list[Case]) -> list[Verdict]:
    return local_consolidate.consolidate(cases)


def write(bank: Bank, brief: Brief) -> list[DraftBlock]:
    return local_write.write(brief)
