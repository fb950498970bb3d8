"""Weigh new facts for and against an opinion. Only an LLM can: the local engine has no opinions."""

from collections.abc import Callable

from banks.llm import choose_engine
from banks.models import Bank
from knowledge.opinions.engines.llm import Grounds, Weighing, Wording, supported_wording, weigh_facts
from memory.models import Memory

__all__ = ["Grounds", "Weighing", "Wording", "fact_weigher", "supported_wording"]


def fact_weigher() -> Callable[[Bank, str, list[Memory], list[Memory]], Weighing] | None:
    """The function that says which side each new fact is on, or None if the engine has none."""
    return choose_engine(local=None, llm=weigh_facts)
