"""Make an archive's rulings again, on documents that are stored but not yet extracted.

What was ruled on is stored first. Extraction then treats it as a reprocess does, whatever the engine: it
stays, and no new fact is made from its words.
"""

from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from uuid import uuid4

from django.db.models import F, QuerySet
from django.db.models.functions import Length

from banks.access.actors import acting_as, current_actor
from banks.banks import writing
from banks.models import Bank
from hindsight_web.transfer.rulings import (
    COPIED,
    Carried,
    CarriedConflict,
    CarriedFact,
    CarriedObservation,
    CarriedRuling,
)
from memory import index, lifecycle
from memory.consolidation import beliefs, succession
from memory.consolidation.beliefs import placements
from memory.consolidation.conflicts import settle_conflict
from memory.entities.recognition import Name
from memory.entities.resolution import link_mentions
from memory.models import Chunk, Conflict, Fact, Memory
from memory.rulings import MemoryChanges, rule

STRIKE = MemoryChanges(state="invalidated", reason="A ruling in the archive covers these words.")


def replay_rulings(bank: Bank, carried: Carried, ids: dict[str, str]) -> None:
    """Make the rulings, holding the lock for one memory at a time. `ids` gives documents their new ids."""
    taken: set[int] = set()
    facts = [
        _replay_fact(bank, each, ids[each.document_id], taken) if each.document_id in ids else []
        for each in carried.facts
    ]
    observations = [
        _replay_observation(bank, each, [key for place in each.facts for key in facts[place]])
        for each in carried.observations
    ]
    for each in carried.conflicts:
        for standing in observations[each.standing]:
            for contrary in observations[each.contrary]:
                _replay_conflict(bank, each, standing, contrary)


def _replay_fact(bank: Bank, carried: CarriedFact, document_id: str, taken: set[int]) -> list[int]:
    """Returns the keys of the facts that now stand for it: one for each chunk that its quote lies in."""
    layout = carried.layout.stored() if carried.layout else {}
    draft = Memory(bank=bank, layout=layout, **carried.model_dump(include=COPIED))
    index.prepare([draft])
    facts: list[Memory] = []
    others: list[Memory] = []
    with writing(bank) as change:
        for chunk in _chunks_under(bank, carried, document_id):
            fact, offset = copy(draft), chunk.part.start + chunk.start
            fact.chunk, fact.tags, fact.authority = chunk, chunk.part.tags, chunk.part.authority
            fact.start, fact.end = max(carried.start - offset, 0), min(carried.end - offset, len(chunk.text))
            overlapping = chunk.facts.valid().filter(start__lt=fact.end, end__gt=fact.start)
            if not (known := _known_as(fact, taken, change)):
                others += overlapping.exclude(pk__in=taken)  # another engine's reading of the same words
                known = _store(fact, carried, change)
            facts.append(known)
            taken.add(known.pk)
        if facts and carried.rulings:
            _rule(facts[0], carried.rulings)
            for other in (*facts[1:], *others):
                _rule(other, [CarriedRuling(author=carried.rulings[0].author, changes=STRIKE)])
    return [each.pk for each in facts]


def _chunks_under(bank: Bank, carried: CarriedFact, document_id: str) -> QuerySet[Chunk]:
    chunks = Chunk.objects.filter(bank=bank, part__document__public_id=document_id, part__is_retired=False)
    placed = chunks.alias(first=F("part__start") + F("start"), last=F("first") + Length("text"))
    return placed.filter(first__lt=carried.end, last__gt=carried.start).select_related("part")


def _known_as(fact: Memory, taken: set[int], change: int) -> Memory | None:
    """The fact that this bank already has for these words, if the archive replaces a document."""
    known = Fact.objects.filter(chunk__part__document=fact.source.part.document_id).exclude(pk__in=taken)
    here = known.filter(chunk=fact.chunk, start=fact.start, end=fact.end).exclude(state=Memory.State.RETIRED)
    if same := here.filter(text=fact.text).first() or here.first():
        return same
    for earlier in known.filter(chunk__part__is_retired=True, text=fact.text).with_source():
        if earlier.quote == fact.quote:
            lifecycle.revive(earlier, fact, change)
            return earlier
    return None


def _store(fact: Memory, carried: CarriedFact, change: int) -> Memory:
    fact.public_id, fact.changed = uuid4(), change
    fact.save()
    index.add([fact])
    link_mentions(fact.bank, [(fact, [Name(*each) for each in carried.names])])
    return fact


def _replay_observation(bank: Bank, carried: CarriedObservation, keys: list[int]) -> list[Memory]:
    """Returns the observations that these facts belong to. One is made if they have none yet."""
    with writing(bank) as change:
        facts = Memory.objects.filter(pk__in=keys).order_by("pk")
        facts.update(**lifecycle.touched(change))  # a consolidation that has read them starts again
        rows = placements().filter(fact__in=keys, belief__tags=carried.tags).select_related("belief")
        homes = list(dict.fromkeys(row.belief for row in rows.order_by("pk")))
        if unplaced := list(facts.exclude(pk__in=rows.values("fact"))):
            homes = homes or beliefs.found(bank, carried.tags, unplaced[:1], change)
            beliefs.add_evidence([(homes[0], each.pk) for each in unplaced])
            beliefs.record(
                beliefs.Change(homes[0], "imported", homes[0].text, [each.pk for each in unplaced])
            )
        for home in homes:
            _rule(home, carried.rulings)
    return homes


def _replay_conflict(bank: Bank, carried: CarriedConflict, standing: Memory, contrary: Memory) -> None:
    with writing(bank), _as(carried.settled_by):
        known = succession.between(standing, contrary)
        known.filter(settled_by="").delete()
        if not known.exists() and Memory.objects.filter(pk__in=[standing.pk, contrary.pk]).count() == 2:
            conflict = Conflict.objects.create(
                bank=bank, standing=standing, contrary=contrary, is_partial=carried.is_partial
            )
            settle_conflict(bank, conflict.public_id, carried.outcome)


def _rule(memory: Memory, rulings: list[CarriedRuling]) -> None:
    for each in rulings:
        with _as(each.author):
            rule(memory.bank, memory.public_id, each.changes)


def _as(author: str) -> AbstractContextManager[None]:
    return acting_as(replace(current_actor(), name=author))
