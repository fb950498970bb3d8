"""Rule out changes that the judge sees, since it knows neither who spoke nor when, and misreads code."""

import re

from memory.consolidation.beliefs import supporting_facts
from memory.models import Memory
from memory.text.additions import ADDED_DATE
from memory.text.layout import Layout
from memory.text.speakers import UNNAMED_USER
from memory.text.terms import terms_of

MAX_GAP_IN_BREATH = 2  # characters
SECOND_THOUGHT = re.compile(r"\b(?:actually|wait|sorry|meant?|instead|scratch that)\b", re.IGNORECASE)
OF_ONESELF = re.compile(r"\b(?:i|im|ive|my)\b", re.IGNORECASE)
IDENTIFIER = re.compile(r"(?<![\w-])--?[a-z][\w-]*|\b[a-z]+_\w+", re.IGNORECASE)
VERB = re.compile(r" (?:is|are|was|were|has|have|defaults|=) ")


def is_false_alarm(older: Memory, newer: Memory) -> bool:
    if _are_of_two_settings(older, newer):
        return True
    if any(each.is_fact and not each.speaker for each in (older, newer)):
        return False
    # An observation has no speaker or place of its own.
    old, new = (
        each if each.is_fact else supporting_facts(each).order_by("pk").first() for each in (older, newer)
    )
    if not (old and new and old.speaker and new.speaker) or Memory.Type.EXPERIENCE in (old.type, new.type):
        return False
    return _are_one_breath(old, new) or _is_anothers_affair(old, new)


def _are_of_two_settings(older: Memory, newer: Memory) -> bool:
    """Whether their subjects are different identifiers, as in "--max-depth is 9" and "--max-width is 4"."""
    parted = (VERB.split(Layout.of(each).body, 1) for each in (older, newer))
    ours, theirs = (set(IDENTIFIER.findall(subject) if rest else ()) for subject, *rest in parted)
    return bool(ours and theirs) and ours.isdisjoint(theirs)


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
