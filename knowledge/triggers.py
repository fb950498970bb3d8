"""When a mental model is refreshed, and from what."""

from typing import Any, Literal

from pydantic import Field

from banks.fields import Input
from knowledge.models import MentalModel
from memory.models import Memory
from memory.recall.request import DEFAULT_TYPES, Budget
from memory.scope import Match, Scope, TagFilter, TagGroup

TYPE_TAG = "type:"
PAGE_TRIGGER = {
    "mode": "delta",
    "refresh_after_consolidation": True,
    "fact_types": [Memory.Type.OBSERVATION.value],
    "exclude_mental_models": True,
}


class Trigger(Input):
    mode: Literal["full", "delta"] = "full"
    refresh_after_consolidation: bool = False
    refresh_cron: None = Field(None, description="Schedules are not supported.")
    budget: Budget | None = None
    fact_types: list[Literal["world", "experience", "observation"]] | None = None
    exclude_mental_models: bool = False
    tags_match: Match | None = None
    tag_groups: list[TagGroup] | None = None

    @classmethod
    def null_clears(cls) -> set[str]:
        return {"refresh_cron", "budget", "fact_types", "tags_match", "tag_groups"}

    def merged_into(self, stored: dict[str, Any]) -> dict[str, Any]:
        return stored | self.model_dump(mode="json", by_alias=True, exclude_unset=True)


def trigger_of(model: MentalModel) -> Trigger:
    return Trigger.model_validate(model.trigger)


def scope_of(model: MentalModel) -> Scope:
    trigger = trigger_of(model)
    tags = [tag for tag in model.tags if not tag.startswith(TYPE_TAG)]
    groups = (
        trigger.tag_groups or TagFilter(tags=tags, tags_match=trigger.tags_match or "all_strict").groups()
    )
    return Scope(model.bank, groups, tuple(trigger.fact_types or DEFAULT_TYPES))


def type_of(model: MentalModel) -> str:
    return next(
        (tag.removeprefix(TYPE_TAG) for tag in model.tags if tag.startswith(TYPE_TAG)), "knowledge-page"
    )
