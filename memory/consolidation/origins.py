"""Where a statement comes from, and what that says of its age. A file may be far older than its upload."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from memory import index
from memory.models import Evidence, Memory
from memory.text.layout import Layout

ONE_UPLOAD = timedelta(minutes=10)  # a folder comes in several requests, in an order that means nothing
MAX_NOTE_LENGTH = 2000  # characters; in a longer file, "now" and "instead" are seldom news
CHANGE_WORDS = re.compile(r"\b(?:now|no longer|any ?more|instead|switched|moved|stopped|changed)\b", re.I)


@dataclass(frozen=True)
class Origin:
    added_at: datetime
    is_undated: bool = False  # its only time is that of its upload
    announces_change: bool = False
    is_spoken: bool = False  # in a chat
    parts: frozenset[int] = frozenset()  # the keys of those that state it

    def came_with(self, other: "Origin") -> bool:
        """Whether both are from files of one upload, and neither states a date."""
        return self.is_undated and other.is_undated and abs(self.added_at - other.added_at) <= ONE_UPLOAD


@dataclass(frozen=True)
class Age:
    last: datetime  # when it is last known to have held, or else when its file was added
    origin: Origin

    def is_only_guessed(self, other: "Age") -> bool:
        """Whether dates cannot order the two, since the later time is only that of an upload."""
        return self.last != other.last and max(self, other, key=lambda age: age.last).origin.is_undated

    def is_after(self, other: "Age") -> bool:
        """Where dates cannot tell, what announces a change is the newer, and else what was added later."""
        ours, theirs = self.origin, other.origin
        if not self.is_only_guessed(other):
            return self.last > other.last
        if ours.announces_change != theirs.announces_change:
            return ours.announces_change
        return ours.added_at > theirs.added_at and not ours.came_with(theirs)


def origins_of(memories: Collection[Memory]) -> dict[Memory, Origin]:
    """For facts and observations. An observation is undated only if all its facts are."""
    read = ["speaker", "mentioned_at", "chunk__part"]
    read += [f"chunk__part__{name}" for name in ("is_undated", "timestamp", "retained_at", "length")]
    facts = Memory.objects.filter(index.among({one.pk for one in memories if one.is_fact}))
    evidence = Evidence.objects.filter(
        index.among({one.pk for one in memories if not one.is_fact}, "belief"),
        supports=True,
        fact__state=Memory.State.VALID,
    )
    rows = facts.values_list("pk", *read).union(
        evidence.values_list("belief", *(f"fact__{name}" for name in read)), all=True
    )
    wordings, found = {one.pk: Layout.of(one).statement for one in memories}, defaultdict(list)
    for key, speaker, said_at, part, is_undated, timestamp, retained_at, length in rows:
        is_undated = is_undated and said_at == timestamp and timestamp is not None
        is_news = CHANGE_WORDS.search(wordings[key]) and not (is_undated and length > MAX_NOTE_LENGTH)
        added_at = timestamp if is_undated else retained_at
        found[key].append(Origin(added_at, is_undated, bool(is_news), bool(speaker), frozenset([part])))
    return {one: _joined(found[one.pk] or [Origin(one.created_at)]) for one in memories}


def _joined(origins: list[Origin]) -> Origin:
    return Origin(
        max(origin.added_at for origin in origins),
        all(origin.is_undated for origin in origins),
        any(origin.announces_change for origin in origins),
        any(origin.is_spoken for origin in origins),
        frozenset(part for origin in origins for part in origin.parts),
    )
