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
from banks.lock import writing
from banks.models import Bank
from hindsight_web.transfer.rulings import (
    COPIED_FIELDS,
    ArchivedConflict,
    ArchivedFact,
    ArchivedObservation,
    ArchivedRuling,
    ArchivedRulings,
)
from memory import index, lifecycle
from memory.consolidation import beliefs, supersession
from memory.consolidation.beliefs import supporting_evidence
from memory.consolidation.conflicts import settle_conflict
from memory.entities.recognition import Name
from memory.entities.resolution import link_mentions
from memory.models import Chunk, Conflict, Fact, Memory
from memory.rulings import MemoryChanges, rule

REJECTION = MemoryChanges(state="invalidated", reason="A ruling in the archive covers these words.")


def replay_rulings(bank: Bank, archived: ArchivedRulings, ids: dict[str, str]) -> None:
    """Make the rulings, holding the lock for one memory at a time. `ids` gives documents their new ids."""
    taken: set[int] = set()
    facts = [
        _replay_fact(bank, fact, ids[fact.document_id], taken) if fact.document_id in ids else []
        for fact in archived.facts
    ]
    observations = [
        _replay_observation(bank, observation, [key for place in observation.facts for key in facts[place]])
        for observation in archived.observations
    ]
    for conflict in archived.conflicts:
        for standing in observations[conflict.standing]:
            for contrary in observations[conflict.contrary]:
                _replay_conflict(bank, conflict, standing, contrary)


def _replay_fact(bank: Bank, archived: ArchivedFact, document_id: str, taken: set[int]) -> list[int]:
    """Returns the keys of the facts that now stand for it: one for each chunk that its quote lies in."""
    layout = archived.layout.stored() if archived.layout else {}
    draft = Memory(bank=bank, layout=layout, **archived.model_dump(include=COPIED_FIELDS))
    index.prepare([draft])
    facts: list[Memory] = []
    others: list[Memory] = []
    with writing(bank) as change:
        for chunk in _chunks_under(bank, archived, document_id):
            fact, offset = copy(draft), chunk.part.start + chunk.start
            fact.chunk, fact.tags, fact.authority = chunk, chunk.part.tags, chunk.part.authority
            fact.start, fact.end = (
                max(archived.start - offset, 0),
                min(archived.end - offset, len(chunk.text)),
            )
            overlapping = chunk.facts.valid().filter(start__lt=fact.end, end__gt=fact.start)
            if not (known := _existing_fact(fact, taken, change)):
                others += overlapping.exclude(pk__in=taken)  # another engine's reading of the same words
                known = _store(fact, archived, change)
            facts.append(known)
            taken.add(known.pk)
        if facts and archived.rulings:
            _apply_rulings(facts[0], archived.rulings)
            for other in (*facts[1:], *others):
                _apply_rulings(other, [ArchivedRuling(author=archived.rulings[0].author, changes=REJECTION)])
    return [fact.pk for fact in facts]


def _chunks_under(bank: Bank, archived: ArchivedFact, document_id: str) -> QuerySet[Chunk]:
    chunks = Chunk.objects.filter(bank=bank, part__document__public_id=document_id, part__is_retired=False)
    placed = chunks.alias(first=F("part__start") + F("start"), last=F("first") + Length("text"))
    return placed.filter(first__lt=archived.end, last__gt=archived.start).select_related("part")


def _existing_fact(fact: Memory, taken: set[int], change: int) -> Memory | None:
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


def _store(fact: Memory, archived: ArchivedFact, change: int) -> Memory:
    fact.public_id, fact.changed = uuid4(), change
    fact.save()
    index.add([fact])
    link_mentions(fact.bank, [(fact, [Name(*name) for name in archived.names])])
    return fact


def _replay_observation(bank: Bank, archived: ArchivedObservation, keys: list[int]) -> list[Memory]:
    """Returns the observations that these facts belong to. One is made if they have none yet."""
    with writing(bank) as change:
        facts = Memory.objects.filter(pk__in=keys).order_by("pk")
        facts.update(**lifecycle.changed_fields(change))  # a consolidation that has read them starts again
        rows = (
            supporting_evidence().filter(fact__in=keys, belief__tags=archived.tags).select_related("belief")
        )
        observations = list(dict.fromkeys(row.belief for row in rows.order_by("pk")))
        if unplaced := list(facts.exclude(pk__in=rows.values("fact"))):
            observations = observations or beliefs.create_observations(
                bank, archived.tags, unplaced[:1], change
            )
            beliefs.add_evidence([(observations[0], fact.pk) for fact in unplaced])
            beliefs.record_history(
                beliefs.BeliefChange(
                    observations[0], "imported", observations[0].text, [fact.pk for fact in unplaced]
                )
            )
        for observation in observations:
            _apply_rulings(observation, archived.rulings)
    return observations


def _replay_conflict(bank: Bank, archived: ArchivedConflict, standing: Memory, contrary: Memory) -> None:
    with writing(bank), _acting_as(archived.settled_by):
        known = supersession.conflicts_between(standing, contrary)
        known.filter(settled_by="").delete()
        if not known.exists() and Memory.objects.filter(pk__in=[standing.pk, contrary.pk]).count() == 2:
            conflict = Conflict.objects.create(
                bank=bank, standing=standing, contrary=contrary, is_partial=archived.is_partial
            )
            settle_conflict(bank, conflict.public_id, archived.outcome)


def _apply_rulings(memory: Memory, rulings: list[ArchivedRuling]) -> None:
    for ruling in rulings:
        with _acting_as(ruling.author):
            rule(memory.bank, memory.public_id, ruling.changes)


def _acting_as(author: str) -> AbstractContextManager[None]:
    return acting_as(replace(current_actor(), name=author))
