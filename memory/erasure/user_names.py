"""Take a user's name out of the facts that borrowed it, once no fact under their tags gives it.

The facts stay, with their ids and rulings, as "the user"'s. So do the beliefs that rest on them.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from banks.lock import needs_lock
from banks.models import Bank, StoredFile
from memory import index, lifecycle
from memory.consolidation import beliefs, profiles, propagation
from memory.lifecycle.signals import erasing_memories
from memory.models import AddedEvidence, Entity, Fact, HistoryEntry, Memory, Mention, Ruling
from memory.text.speakers import UNNAMED_USER


def names_used_by(facts: QuerySet[Memory]) -> set[str]:
    """The names of users that these facts give or borrow."""
    rows = facts.exclude(given_name="", borrowed_name="").values_list("given_name", "borrowed_name")
    return {name for row in rows.distinct() for name in row if name}


def losing_name(bank: Bank, erased: Collection[int]) -> set[int]:
    """The keys of the facts that would lose a user's name if these were erased."""
    facts = Fact.objects.filter(bank=bank)
    found = (_unfounded_borrowers(facts, bank, name, erased) for name in names_given_by(erased))
    return {key for borrowers in found for key in borrowers.values_list("pk", flat=True)}


def names_given_by(keys: Collection[int]) -> set[str]:
    return names_used_by(Fact.objects.filter(index.among(keys)).exclude(given_name=""))


def _unfounded_borrowers(
    facts: QuerySet[Memory], bank: Bank, name: str, erased: Collection[int] = ()
) -> QuerySet[Memory]:
    """Those of these facts that borrow a name which nothing gives them, once the `erased` have gone."""
    is_erased = index.among(erased)
    givers = Fact.objects.filter(bank=bank, given_name=name).exclude(is_erased)
    given = [set(tags) for tags in givers.values_list("tags", flat=True).distinct()]
    borrowers = facts.filter(borrowed_name=name).exclude(is_erased)
    is_unfounded = Q(pk__in=[])
    for tags in borrowers.values_list("tags", flat=True).distinct():
        # A curator may have added a tag to a later chat. It is still the same user's.
        if not any(giver <= set(tags) and (giver or not tags) for giver in given):
            is_unfounded |= Q(tags=tags)
    return borrowers.filter(is_unfounded)


@needs_lock
def take_back(
    bank: Bank,
    names: Iterable[str],
    change: int,
    *,
    erased: Collection[int] = (),
    among: QuerySet[Memory] | None = None,
) -> None:
    """Call it after facts change tags, and before the `erased` are deleted."""
    facts = Fact.objects.filter(bank=bank) if among is None else among
    for name in sorted(names):
        if borrowers := list(_unfounded_borrowers(facts, bank, name, erased).select_related("chunk")):
            Unnaming(name).apply(bank, borrowers, change)


@dataclass(frozen=True)
class Unnaming:
    name: str

    def apply(self, bank: Bank, facts: list[Memory], change: int) -> None:
        keys = [fact.pk for fact in facts]
        added = AddedEvidence.objects.filter(index.among(keys, "fact")).values_list(
            "entry__belief", flat=True
        )
        resting = propagation.beliefs_resting_on(keys) | set(added)
        stale_profiles = profiles.affected_by(resting)
        # Pages are written anew.
        erasing_memories.send(Memory, bank=bank, erased=sorted({*keys, *resting}), only_reworded=True)
        # Where the name is also among a fact's own words, only its first place is the speaker's.
        counts = {fact.text: int(self.name in fact.quote) for fact in facts}
        memories = [*facts, *Memory.objects.filter(index.among(resting))]
        for memory in memories:
            count = counts.get(memory.text, 0)
            memory.text, memory.layout = self.without(memory.text, count), self.without(memory.layout, count)
            memory.reasons, memory.borrowed_name = self.without(memory.reasons), ""
            memory.speaker = UNNAMED_USER if memory.speaker == self.name else memory.speaker
        index.prepare(memories)
        for memory in memories:
            beliefs.save(memory, change)
            beliefs.reindex(memory)
        self._clear_records([*keys, *resting])
        profiles.refresh(bank, stale_profiles, change)
        Memory.objects.filter(index.among(keys)).update(**lifecycle.changed_fields(change))
        StoredFile.objects.filter(bank=bank, kind=StoredFile.Kind.ARCHIVE).delete()

    def _clear_records(self, keys: list[int]) -> None:
        for entry in HistoryEntry.objects.filter(index.among(keys, "belief")):
            entry.text, entry.previous_text = self.without(entry.text), self.without(entry.previous_text)
            entry.save(update_fields=["text", "previous_text"])
        for ruling in Ruling.objects.filter(index.among(keys, "memory")):
            if names := ruling.before.get("names"):
                ruling.before["names"] = [pair for pair in names if pair[0] != self.name]
            ruling.before, ruling.reason = self.without(ruling.before), self.without(ruling.reason)
            ruling.save(update_fields=["before", "reason"])
        mentions = Mention.objects.filter(index.among(keys, "memory"), name=self.name)
        entities = set(mentions.values_list("entity", flat=True))
        mentions.delete()
        Entity.objects.filter(index.among(entities)).exclude(mentions__memory__chunk__isnull=False).delete()

    def without(self, value: Any, count: int = 0) -> Any:
        """A text, or each text in some JSON, with "the user" for the name: in `count` places, or in all."""
        if isinstance(value, dict):
            return {key: self.without(inner, count) for key, inner in value.items()}
        if isinstance(value, list):
            return [self.without(inner, count) for inner in value]
        if not isinstance(value, str):
            return value
        name = rf"(^|[.!?] )?\b(?:{re.escape(self.name)}|{re.escape(self.name.split()[0])})\b"

        def unnamed(match: re.Match[str]) -> str:
            return UNNAMED_USER if match[1] is None else match[1] + UNNAMED_USER.capitalize()

        return re.sub(name, unnamed, value, count=count)
