from typing import Self

from pydantic import ConfigDict, Field, model_validator

from banks.access.actors import Rank
from banks.api.views import BankView, endpoint
from banks.errors import Refusal
from banks.input.fields import Id, Input, Tags
from knowledge.erasure.preview import ErasurePreview, preview
from knowledge.erasure.tagged import Tagged, TaggedCounts, erase_tagged
from memory.erasure import ErasureOptions
from memory.erasure.copies import copies_of
from memory.models import Document, Memory
from memory.queries.finding import find_document, find_memory


class Target(ErasureOptions):
    """With no id and no tags, the whole bank."""

    memory_id: Id | None = None
    document_id: Id | None = None
    tags: Tags = Field([], description="What carries every one of them.")

    @model_validator(mode="after")
    def _one_at_most(self) -> Self:
        if sum(map(bool, (self.memory_id, self.document_id, self.tags))) > 1:
            raise ValueError("give only one of memory_id, document_id and tags")
        return self


class TaggedErasure(Input):
    # Whoever sends `dry_run` or `tags_match` expects something else than this does, and it cannot be undone.
    model_config = ConfigDict(extra="forbid")

    tags: Tags = Field(min_length=1)


class Erasure(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, body: TaggedErasure) -> TaggedCounts:
        """Erase all that carries every one of these tags, and never what is untagged."""
        if self.request.query_params:
            raise Refusal(
                "This route erases, and takes no query string. To look first, GET /erasure/preview."
            )
        return erase_tagged(Tagged(self.bank, body.tags))


class Preview(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, query: Target) -> ErasurePreview:
        """See what would go with a memory, a document or some tags, before erasing it."""
        if query.tags:
            return preview(self.bank, Tagged(self.bank, query.tags), [], include_copies=False)
        source: Memory | Document | None = None
        if query.memory_id:
            source = find_memory(self.bank, query.memory_id)
        elif query.document_id:
            source = find_document(self.bank, query.document_id)
        copies = copies_of(source) if source else []
        return preview(self.bank, source, copies, include_copies=query.include_copies)
