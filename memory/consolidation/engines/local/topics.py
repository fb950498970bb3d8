"""Tell whether two remarks name the same thing."""

import re

from memory.models import Memory
from memory.text.additions import ADDED_DATE
from memory.text.layout import Layout
from memory.text.terms import terms_of

SPEAKER = re.compile(r"^(?:[Tt]he user|[A-Z][\w .'-]{0,30}(?=: ))")
# "180 a day" and "20 cigarettes a day" have only their unit in common.
NOT_TOPICS = "user minute hour day daily week month year now"


def share_a_topic(one: Memory, other: Memory) -> bool:
    """Whether they have a word in common, apart from numbers, units of time and a speaker's label.

    Where both were reworded as whole sentences about the speaker, the name counts: those are judged well.
    """
    texts = [ADDED_DATE.sub("", Layout.of(each).statement) for each in (one, other)]
    names = terms_of(" ".join(name for text in texts for name in SPEAKER.findall(text)))
    shared = set(terms_of(texts[0])) & set(terms_of(texts[1]))
    return any(not term[0].isdigit() for term in shared.difference(terms_of(NOT_TOPICS), names))
