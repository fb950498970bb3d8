"""Work out an edit before the write lock is taken, since new words need a new vector."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from banks.errors import Refusal
from memory import index
from memory.consolidation.beliefs import wording_of
from memory.entities.recognition import Name, NameFinder
from memory.entities.resolution import link_mentions
from memory.inference import parse
from memory.models import Entity, Memory
from memory.models.memories import REASONS_LABEL
from memory.rulings.request import TIME_FIELDS, MemoryChanges
from memory.text.dating import times_in
from memory.text.layout import Layout
from memory.text.segments import Segment

EDITED_FIELDS = ("text", "layout", "type", *TIME_FIELDS)


@dataclass(frozen=True)
class Edit:
    values: Memory  # never saved
    names: list[Name]

    def apply(self, memory: Memory) -> None:
        for name in (*EDITED_FIELDS, *index.SEARCHED_FIELDS, "reasons"):
            setattr(memory, name, getattr(self.values, name))
        if memory.is_fact:
            dropped = memory.mentions.exclude(name__in=[name.text for name in self.names])
            entities = list(dropped.values_list("entity", flat=True))
            dropped.delete()
            kept = set(memory.mentions.values_list("name", flat=True))
            link_mentions(memory.bank, [(memory, [name for name in self.names if name.text not in kept])])
            # The beliefs that rest on the fact are about to take its names again.
            named = Entity.objects.filter(pk__in=entities, is_curated=False)
            named.exclude(mentions__memory__chunk__isnull=False).delete()


def values_of(memory: Memory) -> dict[str, Any]:
    """The values of a memory that an undo puts back, as JSON."""
    values = {name: getattr(memory, name) for name in EDITED_FIELDS}
    values |= {name: values[name] and values[name].isoformat() for name in TIME_FIELDS}
    return values | {"names": list(memory.mentions.order_by("pk").values_list("name", "entity__kind"))}


def edit_to_restore(memory: Memory, before: dict[str, Any]) -> Edit:
    values = {name: before[name] for name in EDITED_FIELDS}
    values |= {name: before[name] and datetime.fromisoformat(before[name]) for name in TIME_FIELDS}
    return _embedded_edit(memory, values, [Name(*pair) for pair in before["names"]])


def edit_requested(memory: Memory, changes: MemoryChanges) -> Edit | None:
    """The edit that these changes come to, or None if they change nothing."""
    values = {name: getattr(memory, name) for name in EDITED_FIELDS}
    names = [Name(*pair) for pair in memory.mentions.order_by("pk").values_list("name", "entity__kind")]
    before = dict(values), {name.text for name in names}
    if changes.text and (text := changes.text.strip()) not in (memory.text, wording_of(memory)):
        values |= {"text": text, "layout": _layout_for(memory, text)} | _changed_times(memory, text)
        if memory.is_fact:
            names = [name for name in names if name.text in text or name.text not in memory.text]
            docs = parse([text])
            names += NameFinder.of(memory.bank, docs).names_in(docs[0][:])
    given = changes.given()
    values |= {name: given[name] or None for name in TIME_FIELDS if name in given}
    if "occurred_start" in given and "occurred_end" not in given:
        start, end = values["occurred_start"], values["occurred_end"]
        values["occurred_end"] = start and max(start, end or start)
    start, end = values["occurred_start"], values["occurred_end"]
    if start and end and end < start:
        raise Refusal("occurred_end cannot be before occurred_start.")
    values["type"] = changes.fact_type or memory.type
    if changes.entities is not None:
        names = [Name(name, is_exact=not changes.resolve_entities) for name in changes.entities]
    is_unchanged = before == (values, {name.text for name in names})
    return None if is_unchanged else _embedded_edit(memory, values, names)


def _embedded_edit(memory: Memory, values: dict[str, Any], names: list[Name]) -> Edit:
    # An observation's cue is that of the fact whose words it no longer uses.
    edited = Memory(**values, cue="" if memory.type == Memory.Type.OBSERVATION else memory.cue)
    if memory.type == Memory.Type.OPINION:  # a curator types its judgement and reasons as one text
        edited.reasons = edited.text.partition(REASONS_LABEL)[2]
    index.prepare([edited])
    return Edit(edited, names)


def _layout_for(memory: Memory, text: str) -> dict[str, Any]:
    """The layout of a new text. It stays under the memory's headings if it starts with them."""
    layout = Layout(headings=Layout.of(memory).headings)
    if not text.startswith(layout.text):
        return {}
    layout.body = text.removeprefix(layout.text)
    return layout.stored()


def _changed_times(memory: Memory, text: str) -> dict[str, datetime | None]:
    said_at = memory.source.part.written_at if memory.is_fact else memory.mentioned_at
    segment = Segment("prose", 0, text, tuple(Layout.of(memory).headings), speaker=memory.speaker)
    old, new = ([time.period for time in times_in(words, segment, said_at)] for words in (memory.text, text))
    if old == new:
        return {}
    return {"occurred_start": new[0].start if new else None, "occurred_end": new[0].end if new else None}
