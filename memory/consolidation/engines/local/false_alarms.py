"""Rule out changes that the judge sees in a chat, since it knows neither who spoke nor when."""

import re

from memory.consolidation.beliefs import supporting_facts
from memory.models import Memory
from memory.text.additions import ADDED_DATE
from memory.text.speakers import UNNAMED_USER
from memory.text.terms import terms_of

MAX_GAP_IN_BREATH = 2  # characters
SECOND_THOUGHT = re.compile(r"\b(?:actually|wait|sorry|meant?|instead|scratch that)\b", re.IGNORECASE)
OF_ONESELF = re.compile(r"\b(?:i|im|ive|my)\b", re.IGNORECASE)


def is_false_alarm(older: Memory, newer: Memory) -> bool:
    if any(each.is_fact and not each.speaker for each in (older, newer)):
        return False
    # An observation has no speaker or place of its own.
    old, new = (
        each if each.is_fact else supporting_facts(each).order_by("pk").first() for each in (older, newer)
    )
    if not (old and new and old.speaker and new.speaker) or Memory.Type.EXPERIENCE in (old.type, new.type):
        return False
    return _are_one_breath(old, new) or _is_anothers_affair(old, new)


def _are_one_breath(old: Memory, new: Memory) -> bool:
    """Whether one is said right after the other, and takes nothing back: "Off coffee. Tea for me"."""
    (_, end), (start, _) = sorted([(old.start, old.end), (new.start, new.end)])
    are_adjacent = old.chunk_id == new.chunk_id and start - end <= MAX_GAP_IN_BREATH
    return are_adjacent and not SECOND_THOUGHT.search(f"{old.text} {new.text}")


def _is_anothers_affair(old: Memory, new: Memory) -> bool:
    """Whether one person spoke of themself, and another then says nothing of them or of that.

    The judge takes "I'm away on 3 May" and a colleague's "the launch is now on 9 June" for one plan.
    """
    if UNNAMED_USER in (old.speaker, new.speaker):  # who may have a name by now
        return False
    is_personal = OF_ONESELF.search(old.text) or old.text.startswith((f"{old.speaker} ", f"{old.speaker}'s "))
    ours, theirs = (
        set(terms_of(ADDED_DATE.sub("", f"{fact.speaker} {fact.cue} {fact.text}"))) for fact in (old, new)
    )
    return bool(is_personal) and ours.isdisjoint(theirs)
