"""Judge which statements say the same, and which contradict. This is the only way to either engine."""

from functools import partial

from banks.llm import choose_engine
from banks.models import Bank
from memory.consolidation.engines.contract import Case, Verdict
from memory.consolidation.engines.llm import consolidate as llm_engine
from memory.consolidation.engines.local import consolidate as local_engine


def facts_per_batch() -> int:
    """How many facts to consolidate at once. With an LLM they are few, since a failed call wastes them."""
    return choose_engine(local=100, llm=16)


def judge(bank: Bank, cases: list[Case]) -> list[Verdict]:
    """A verdict on each case. The local engine also judges those on which an LLM's reply is unusable."""
    with_llm = partial(llm_engine.judge, bank, fallback=local_engine.judge)
    return choose_engine(local=local_engine.judge, llm=with_llm)(cases)
