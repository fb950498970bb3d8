"""What both engines are given, and what they give back."""

from dataclasses import dataclass, field

from memory.models import Memory


@dataclass(frozen=True)
class Case:
    """A new fact, or an observation that gets a second look, and the statements nearest to it."""

    subject: Memory
    neighbours: list[Memory]  # observations, and facts before it in its batch, nearest first
    beside: frozenset[Memory] = frozenset()  # those neighbours that the same written text states


@dataclass
class Verdict:
    """What an engine proposes. Time, authority and people's rulings are the server's to weigh."""

    subject: Memory
    same: list[Memory] = field(default_factory=list)  # one belief with it; the first keeps its id
    wording: Memory | None = None  # holds words that say it all; with none, the first of `same` does
    contradicts: list[Memory] = field(default_factory=list)
    contradicts_in_part: list[Memory] = field(default_factory=list)  # they say more, which may still hold
    may_contradict: list[Memory] = field(default_factory=list)  # likely, but not sure
    has_failed: bool = False  # the LLM gave nothing usable, and the local engine stood in

    @property
    def rivals(self) -> list[Memory]:
        return [*self.contradicts, *self.contradicts_in_part, *self.may_contradict]


MIN_INSTANCES = 3  # of a pattern: twice may be chance


@dataclass(frozen=True)
class PatternCase:
    """A new fact, the facts of its scope that are most like it, and the patterns that it may belong to."""

    fact: Memory
    related: list[Memory]
    patterns: dict[Memory, list[Memory]]  # each with the facts that it still rests on, newest first


@dataclass(frozen=True)
class Pattern:
    """A generalisation that an engine proposes."""

    wording: Memory  # never saved
    facts: list[Memory]
    restates: Memory | None = None  # the stored pattern that it grows or rewords


@dataclass(frozen=True)
class ProfileSentence:
    text: str
    observations: list[Memory]  # that it rests on
