"""Memories as a model reads them: numbered, with when they were said, by whom and with what authority."""

import json
from collections.abc import Iterable
from typing import Any

from banks.models import Bank
from memory.consolidation.beliefs import wording_of
from memory.models import Authority, Evidence, Memory, Part

LEGEND = """\
A statement may have "said_on", "said_by", the "document" that it is from, when it "happened", and \
"ended_on" if something newer has replaced it. "authority" is "policy" for a rule and "casual" for a passing \
remark. "pinned" means that a person vouches for it.
Write in "language" if the input names one, and otherwise in the language of most of the statements."""
LABELS = {
    "said_on": "",
    "said_by": "said by ",
    "document": "in ",
    "happened": "happened ",
    "ended_on": "replaced ",
}


class Statements:
    """The memories of one prompt. Their ids count from 1, in the order given."""

    def __init__(self, memories: Iterable[Memory]) -> None:
        self.ids = {memory: number for number, memory in enumerate(dict.fromkeys(memories), 1)}
        self.by_id = {number: memory for memory, number in self.ids.items()}
        self.origins = _origins(list(self.ids))

    def with_ids(self, ids: list[int]) -> list[Memory]:
        """The memories that the model named, in the order shown. An id that was not shown voids them all."""
        return [self.by_id[key] for key in sorted(set(ids))] if set(ids) <= self.by_id.keys() else []

    def shown(self, memory: Memory) -> dict[str, Any]:
        fact = self.origins.get(memory.pk)
        part = fact.source.part if fact else Part()
        days = dict.fromkeys(part.day_of(time) for time in (memory.occurred_start, memory.occurred_end))
        return without_blanks(
            id=self.ids[memory],
            text=wording_of(memory),
            said_on=fact and not fact.has_only_day_added and part.day_of(fact.mentioned_at),
            said_by=fact and fact.speaker,
            document=fact and part.document.title,
            happened=" to ".join(filter(None, days)),
            ended_on=part.day_of(memory.valid_until),
            authority=memory.authority and Authority(memory.authority).label,
            pinned=memory.is_pinned,
        )

    def as_source(self, memory: Memory) -> str:
        """A statement as the judge of support reads it: with all that the writer knew of it."""
        shown = self.shown(memory)
        notes = ", ".join(f"{label}{shown[name]}" for name, label in LABELS.items() if name in shown)
        return f"[{notes}] {shown['text']}" if notes else shown["text"]

    def with_day_of(self, memory: Memory, text: str) -> str:
        """A text to hold a statement against, with the day that the statement's "yesterday" counts from."""
        day = self.shown(memory).get("said_on")
        return f"[the claim was made on {day}] {text}" if day else text


def without_blanks(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def prompt_data(bank: Bank, **values: Any) -> str:
    settings = {"mission": bank.config.observations_mission, "language": bank.config.llm_output_language}
    return json.dumps(without_blanks(**settings, **values), ensure_ascii=False)


def _origins(memories: list[Memory]) -> dict[int, Memory]:
    """By each memory's key, the fact that last said it, with its source. A fact is its own."""
    rows = Evidence.objects.filter(belief__in=memories, supports=True, fact__state=Memory.State.VALID)
    latest = rows.order_by("belief", "-fact__mentioned_at").distinct("belief").values_list("belief", "fact")
    keys = {memory.pk: memory.pk for memory in memories if memory.is_fact} | dict(latest)
    facts = Memory.objects.with_source().in_bulk(keys.values())
    return {key: facts[fact] for key, fact in keys.items() if fact in facts}
