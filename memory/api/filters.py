"""Query-string filters that several lists share."""

from typing import Any

from django.db.models import Q
from pydantic import field_validator

from banks.api.parsing import Paging, read_json
from banks.input.fields import Time
from banks.input.finding import where_given
from memory.scope import TagFilter


class TagQuery(TagFilter):
    @field_validator("tag_groups", mode="before")
    @classmethod
    def _from_json(cls, given: list[str]) -> list[Any]:
        parsed = map(read_json, given)
        return [group for value in parsed for group in (value if isinstance(value, list) else [value])]


class ListFilter(Paging, TagQuery):
    q: str = ""
    start_date: Time | None = None
    end_date: Time | None = None

    def between(self, column: str) -> Q:
        return where_given(**{f"{column}__gte": self.start_date, f"{column}__lt": self.end_date})
