import glob
from collections import Counter
from fnmatch import fnmatchcase
from typing import Literal

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import Paging, query
from banks.api.views import BankView, Listing
from banks.input import limits
from knowledge.pages.visibility import visible_models
from memory.queries.stats import tag_counts
from memory.scope import Scope


class TagSearch(Paging):
    q: str = Field("", max_length=limits.NAME_LENGTH, description="A whole tag; `*` stands for any text.")
    source: Literal["memories", "mental_models"] = "memories"

    def among(self, counts: Counter[str]) -> list[str]:
        """The tags that match in any letter case, the most used first."""
        pattern = "*".join(map(glob.escape, self.q.casefold().split("*"))) or "*"
        found = [tag for tag in counts if fnmatchcase(tag.casefold(), pattern)]
        return sorted(found, key=lambda tag: (-counts[tag], tag))


class TagCount(BaseModel):
    tag: str
    count: int


class TagList(Listing):
    items: list[TagCount]


class Tags(BankView):
    @extend_schema(responses=TagList)
    def get(self, request: Request) -> Response:
        """List the tags in use, with their counts."""
        wanted, scope = query(request, TagSearch), Scope(self.bank)
        counts = tag_counts(
            scope.memories().filter(profile_of=None) if wanted.source == "memories" else visible_models(scope)
        )
        tags = wanted.among(counts)
        items = [TagCount(tag=tag, count=counts[tag]) for tag in wanted.of(tags)]
        return Response(TagList(items=items, **wanted.counts(tags)))


urlpatterns = [path("/tags", Tags.as_view())]
