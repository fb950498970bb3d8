import glob
from collections import Counter
from fnmatch import fnmatchcase
from typing import Literal

from pydantic import BaseModel, Field

from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.views import BankView, Listing, endpoint
from banks.input import limits
from knowledge.pages.visibility import visible_models
from memory.queries.stats import tag_counts
from memory.scope import Scope


class TagSearch(Paging):
    q: str = Field("", max_length=limits.NAME_LENGTH, description="A whole tag; `*` stands for any text.")
    source: Literal["memories", "mental_models"] = "memories"

    def matching(self, counts: Counter[str]) -> list[str]:
        """Return the tags that match in any letter case, the most used first."""
        pattern = "*".join(map(glob.escape, self.q.casefold().split("*"))) or "*"
        found = [tag for tag in counts if fnmatchcase(tag.casefold(), pattern)]
        return sorted(found, key=lambda tag: (-counts[tag], tag))


class TagCount(BaseModel):
    tag: str
    count: int


class TagList(Listing):
    items: list[TagCount]


class Tags(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, query: TagSearch) -> TagList:
        """List the tags in use, with their counts."""
        scope = Scope(self.bank)
        counts = tag_counts(
            scope.memories().filter(profile_of=None) if query.source == "memories" else visible_models(scope)
        )
        tags = query.matching(counts)
        items = [TagCount(tag=tag, count=counts[tag]) for tag in query.page(tags)]
        return TagList(items=items, **query.counts(tags))
