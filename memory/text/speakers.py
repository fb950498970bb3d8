"""Who is speaking: the bank's own agent, a user, or someone whom an item's context names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from banks.models import Bank
from memory.text.segments import Segment

AGENT_ROLES = {"assistant", "ai", "agent", "bot", "model"}
USER_ROLES = {"user", "human"}
UNNAMED_USER, UNNAMED_AGENT = "the user", "the assistant"
QUOTING = " (quoting): "  # after the name of a speaker who pasted or drafted the words
MAX_CONTEXT_LENGTH = 1000

WORD = r"[A-ZÀ-Þ][^\W\d_]+"
NAME = rf"(?-i:(?!(?:The|An|My|Our|Today|Yesterday|User|Assistant)\b){WORD}(?:[ -]{WORD}){{0,2}})"
WHO = rf"(?:the )?(?P<who>{NAME}|user|assistant|agent)"
WRITING = (
    "diary|journal|notes?|memo|log|blog|post|letter|e-?mail|message|reply|answer|update|report|words|bio"
)
NARRATORS = [
    rf"\b(?:speaker|author|narrator|sender)(?: is |: ?|=){WHO}",
    rf"\b(?:written|said|told|sent|dictated|posted|narrated|spoken|{WRITING}) by {WHO}",
    rf"\b(?:diary|journal|note|memo|letter|e-?mail|message|reply|update|voicemail|entry) (?:from|of) {WHO}",
    rf"\b{WHO}['’]s (?:[a-z]+ ){{0,2}}(?:{WRITING})\b",
    rf"\b{WHO},? (?:is )?(?:speaking|talking|writing|describing|speaks|says|said|writes|wrote)\b",
    rf"^(?P<who>user|assistant|agent)(?: (?:{WRITING}|turn|input|response))?$",
]
USERS = [
    rf"\buser(?:['’]s name)?(?: is |: ?|=|,? (?:named |called )?\(?)(?P<who>{NAME})",
    rf"(?P<who>{NAME})(?: is |, | \()(?:the )?user\b",
    rf"^(?:an? )?(?:\w+ )?(?:chat|conversation|call|session) with (?P<who>{NAME})(?! and|,)\b(?! [A-Z])",
]
AGENTS = [
    rf"\b(?:assistant|bot)(?:['’]s name)?(?: is |: ?|=|,? (?:named |called )?\(?)(?P<who>{NAME})",
    rf"(?P<who>{NAME})(?: is |, | \()(?:the |an |our )?(?:AI )?(?:assistant|bot)\b",
    rf"\byou are (?P<who>{NAME})",
]
# How a question speaks of the user, and what stands there with a name.
OF_THE_USER = {
    r"\b(?:my|(?:the |this )?user['’]s)\b": "{}'s",
    r"\bdo i\b": "does {}",
    r"\bam i\b": "is {}",
    r"\bhave i\b": "has {}",
    r"\bi(?: am|['’]?m)\b": "{} is",
    r"\b(?:i(?= )|me|th(?:e|is) user)\b": "{}",
}


@dataclass(frozen=True)
class Speakers:
    agents: frozenset[str]  # the folded labels under which the bank's own agent speaks
    agent: str
    user: str
    narrator: str  # the label of whoever says "I" in prose; blank when nobody knows

    @classmethod
    def of(cls, bank: Bank, context: str, user: str = "") -> Self:
        """Who speaks in an item, by its context and the bank's name. A bank's id is nobody's name."""
        name, called = bank.name if bank.name != bank.public_id else "", _named(AGENTS, context)
        return cls(
            agents=frozenset(AGENT_ROLES | {bank.name.lower(), called.lower()}) - {""},
            agent=name or called or UNNAMED_AGENT,
            user=user_named_in(context) or user or UNNAMED_USER,
            narrator=_named(NARRATORS, context),
        )

    def name(self, label: str) -> str:
        """Who a speaker's label stands for."""
        if label.lower() in AGENT_ROLES:
            return self.agent
        return self.user if label.lower() in USER_ROLES else label

    def is_user(self, segment: Segment) -> bool:
        """Whether it is spoken by a user who has no name of their own in the text."""
        return (segment.speaker or self.narrator).lower() in USER_ROLES

    def is_between_people(self, segment: Segment) -> bool:
        """Whether a person speaks to people, and not to or as an assistant."""
        labels = {segment.role.lower(), segment.speaker.lower(), segment.listener.lower()}
        return labels.isdisjoint(self.agents | USER_ROLES)

    def is_agent(self, segment: Segment) -> bool:
        label = segment.role if segment.role.lower() in AGENT_ROLES | USER_ROLES else segment.speaker
        return (label or self.narrator).lower() in self.agents


def sole_user(speakers: Iterable[str]) -> str:
    """The one person among these speakers. Blank if there are none, or several."""
    names = set(speakers) - {"", UNNAMED_AGENT}
    names = names - {UNNAMED_USER} or names  # they may have given their name late
    return names.pop() if len(names) == 1 else ""


def with_users_name(question: str, name: str) -> str:
    """With a name for "I" and "the user", which the small models do not link to it."""
    for pattern, words in OF_THE_USER.items():
        question = re.sub(pattern, words.format(name).replace("\\", r"\\"), question, flags=re.IGNORECASE)
    return question


def user_named_in(context: str) -> str:
    return _named(USERS, context)


def _named(patterns: list[str], context: str) -> str:
    opening = context[:MAX_CONTEXT_LENGTH].strip()
    matches = (re.search(pattern, opening, re.IGNORECASE) for pattern in patterns)
    return next((match["who"] for match in matches if match), "")
