"""What the judge of support is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Outcome = Literal["supported", "contradicted", "unsure"]


@dataclass(frozen=True)
class Claim:
    """A text that an LLM wrote, and the texts that it must rest on."""

    text: str
    sources: Sequence[str]  # with their dates and speakers, where the text may use those
    is_pattern: bool = False  # it generalises from several sources, which only an LLM can judge
    is_judgement: bool = False  # an opinion or a recommendation; likewise


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    reason: str = ""  # for the writer's second try, and for the curator; it may quote the sources

    @property
    def is_supported(self) -> bool:
        return self.outcome == "supported"


SUPPORTED = Verdict("supported")
NO_SOURCE = Verdict("unsure", "It names no source.")
