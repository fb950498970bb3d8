"""Query-string filters that several lists share."""

from typing import Any

from django.db.models import Q
from pydantic import field_validator

from banks.api.parsing import Paging, read_json
from banks.input.fields import Time
from memory.scope import TagFilter


class TagQuery(TagFilter):
    @field_validator("tag_groups", mode="before")
    @classmethod
    def _from_json(cls, given: list[str]) -> list[Any]:
        parsed = map(read_json, given)
        return [group for each in parsed for group in (each if isinstance(each, list) else [each])]


class ListFilter(Paging, TagQuery):
    q: str = ""
    start_date: Time | None = None
    end_date: Time | None = None

    def between(self, column: str) -> Q:
        bounds = {f"{column}__gte": self.start_date, f"{column}__lt": self.end_date}
        return Q(**{lookup: time for lookup, time in bounds.items() if time})
