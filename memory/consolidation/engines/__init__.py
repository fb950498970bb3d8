"""Judge which statements say the same and which contradict, find patterns, and word profiles.

This is the only way to either engine. The local one finds no patterns, and words no profiles.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from banks.llm import calls_at_once, choose_engine, in_parallel
from banks.models import Bank
from memory.consolidation.engines.contract import Case, Verdict
from memory.consolidation.engines.llm import consolidate as llm_engine
from memory.consolidation.engines.llm.patterns import find_patterns
from memory.consolidation.engines.llm.profiles import write_profile
from memory.consolidation.engines.local import consolidate as local_engine

__all__ = ["can_write", "facts_per_batch", "find_patterns", "judge", "run_all", "write_profile"]

Result = TypeVar("Result")


def can_write() -> bool:
    """Whether the engine has words of its own, which `find_patterns` and `write_profile` need."""
    return choose_engine(local=False, llm=True)


def facts_per_batch() -> int:
    """How many facts to consolidate at once. With an LLM they are few, since a failed call wastes them."""
    return choose_engine(local=100, llm=llm_engine.CASES_PER_CALL * max(2, calls_at_once()))


def run_all(tasks: list[Callable[[], Result]]) -> Iterable[Result]:
    """The results of tasks that use the engine, in order. With an LLM they run side by side."""
    return choose_engine(local=(task() for task in tasks), llm=in_parallel(tasks))


def judge(bank: Bank, cases: list[Case]) -> list[Verdict]:
    """A verdict on each case. The local engine also judges those on which an LLM's reply is unusable."""
    with_llm = partial(llm_engine.judge, bank, fallback=local_engine.judge)
    return choose_engine(local=local_engine.judge, llm=with_llm)(cases)
