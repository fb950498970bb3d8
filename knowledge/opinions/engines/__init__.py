"""Weigh new facts for and against an opinion. Only an LLM can: the local engine has no opinions."""

from collections.abc import Callable

from banks.llm import choose_engine
from banks.models import Bank
from knowledge.opinions.engines.llm import Weighing, weigh_facts
from memory.models import Memory

__all__ = ["Weighing", "fact_weigher"]


def fact_weigher() -> Callable[[Bank, str, list[Memory], list[Memory]], Weighing] | None:
    """The function that says which side each new fact is on, or None if the engine has none."""
    return choose_engine(local=None, llm=weigh_facts)
