"""People's rulings, as an archive of documents holds them, with what was ruled on."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, Literal, Self

from django.db.models import Exists, OuterRef, Q
from pydantic import Field, field_validator, model_validator

from banks.input import limits
from banks.input.fields import Count, Id, Input, Name, Tags, Text, Time
from memory.consolidation.beliefs import supporting_evidence, wording_of
from memory.consolidation.conflicts import Keep
from memory.models import Conflict, Entity, Fact, Memory, Ruling
from memory.rulings import MemoryChanges, edits
from memory.rulings.request import TIME_FIELDS
from memory.text.layout import Layout

COPIED_FIELDS = {"text", "cue", "speaker", "given_name", "borrowed_name", "type", "is_lasting", *TIME_FIELDS}


class ArchivedRuling(Input):
    author: Text
    changes: MemoryChanges

    @field_validator("changes", mode="before")
    @classmethod
    def _drop_nulls(cls, given: Any) -> Any:
        """An archive has null for all that a ruling left alone, and a blank for a time that it cleared."""
        return (
            {key: value for key, value in given.items() if value is not None}
            if isinstance(given, dict)
            else given
        )


class ArchivedFact(Input):
    """A fact as the machine made it, and what people then ruled."""

    document_id: Id
    start: Count  # in the document's text
    end: Count
    text: Text
    layout: Layout | None = None
    cue: str = ""
    speaker: str = ""
    given_name: str = ""
    borrowed_name: str = ""
    type: Literal["world", "experience"]
    is_lasting: bool
    occurred_start: Time | None = None
    occurred_end: Time | None = None
    mentioned_at: Time | None = None
    names: list[tuple[Name, Entity.Kind]]
    rulings: list[ArchivedRuling]


class ArchivedObservation(Input):
    facts: list[Count] = Field(min_length=1)  # places in the archive's list of facts
    tags: Tags
    rulings: list[ArchivedRuling]


class ArchivedConflict(Input):
    standing: Count  # a place in the archive's list of observations
    contrary: Count
    is_partial: bool
    outcome: Keep
    settled_by: Text


class ArchivedRulings(Input):
    facts: list[ArchivedFact] = []
    observations: list[ArchivedObservation] = []
    conflicts: list[ArchivedConflict] = []

    @model_validator(mode="after")
    def _check_places(self) -> Self:
        if any(max(observation.facts) >= len(self.facts) for observation in self.observations):
            raise ValueError("an observation names a fact that the archive does not hold")
        if any(
            max(conflict.standing, conflict.contrary) >= len(self.observations) for conflict in self.conflicts
        ):
            raise ValueError("a conflict names an observation that the archive does not hold")
        return self


def collect_rulings(documents: list[int]) -> ArchivedRulings:
    """The standing rulings on these documents' facts and observations, and their settled conflicts."""
    standing = Ruling.objects.filter(undone_at=None)
    facts = Fact.objects.filter(chunk__part__document__in=documents, chunk__part__is_retired=False)
    facts = facts.exclude(state=Memory.State.RETIRED)
    placed = supporting_evidence().filter(fact__in=facts)
    conflicts = Conflict.objects.filter(
        standing__in=placed.values("belief"), contrary__in=placed.values("belief")
    )
    settled = list(conflicts.exclude(settled_by="").order_by("pk"))
    sides = [key for conflict in settled for key in (conflict.standing_id, conflict.contrary_id)]
    beneath = placed.filter(Exists(standing.filter(memory=OuterRef("belief"))) | Q(belief__in=sides))
    is_ruled = Exists(standing.filter(memory=OuterRef("pk")))
    wanted = list(facts.filter(is_ruled | Q(pk__in=beneath.values("fact"))).with_source().order_by("pk"))
    fact_places = {fact.pk: place for place, fact in enumerate(wanted)}
    support = defaultdict(list)
    for row in beneath.select_related("belief").order_by("pk"):
        support[row.belief].append(fact_places[row.fact_id])
    places = {belief.pk: place for place, belief in enumerate(support)}
    return ArchivedRulings(
        facts=list(map(_archived_fact, wanted)),
        observations=[
            ArchivedObservation(facts=fact_numbers, tags=belief.tags, rulings=list(_rulings_on(belief)))
            for belief, fact_numbers in support.items()
        ],
        conflicts=[
            ArchivedConflict.model_validate(
                {name: getattr(conflict, name) for name in ("is_partial", "outcome", "settled_by")}
                | {"standing": places[conflict.standing_id], "contrary": places[conflict.contrary_id]}
            )
            for conflict in settled
        ],
    )


def _archived_fact(fact: Memory) -> ArchivedFact:
    first_edit = fact.rulings.filter(kind=Ruling.Kind.EDIT, undone_at=None).order_by("pk").first()
    values = (first_edit and first_edit.before) or edits.values_of(fact)
    start, end = fact.span
    place = {"document_id": fact.source.part.document.public_id, "start": start, "end": end}
    return ArchivedFact.model_validate(
        {name: getattr(fact, name) for name in COPIED_FIELDS}
        | values
        | place
        | {"layout": values["layout"] or None, "rulings": list(_rulings_on(fact))}
    )


def _rulings_on(memory: Memory) -> Iterator[ArchivedRuling]:
    """Each standing ruling, as the request that makes it again. Several edits become the last."""
    latest = {ruling.kind: ruling for ruling in memory.rulings.filter(undone_at=None).order_by("pk")}
    edit: dict[str, Any] = {"text": wording_of(memory)}
    if memory.is_fact:
        edit |= {name: getattr(memory, name) or "" for name in TIME_FIELDS}
        names = memory.mentions.order_by("pk").values_list("name", flat=True)
        edit |= {"fact_type": memory.type, "entities": list(names[: limits.TAGS])}
    asked: dict[str, Any] = {"edit": edit, "invalidate": {"state": "invalidated"}, "pin": {"pinned": True}}
    for kind, ruling in latest.items():
        changes = MemoryChanges.model_validate(asked[kind] | {"reason": ruling.reason})
        yield ArchivedRuling(author=ruling.author, changes=changes)
