from typing import Self

from pydantic import model_validator

from banks.access.actors import Rank
from banks.api.views import BankView, endpoint
from banks.input.fields import Id
from knowledge.erasure.preview import ErasurePreview, preview
from memory.erasure import ErasureOptions
from memory.erasure.copies import copies_of
from memory.models import Document, Memory
from memory.queries.finding import find_document, find_memory


class Target(ErasureOptions):
    """With neither, the whole bank."""

    memory_id: Id | None = None
    document_id: Id | None = None

    @model_validator(mode="after")
    def _one_at_most(self) -> Self:
        if self.memory_id and self.document_id:
            raise ValueError("give memory_id or document_id, not both")
        return self


class Preview(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, query: Target) -> ErasurePreview:
        """See what would go with a memory or a document, before erasing it."""
        source: Memory | Document | None = None
        if query.memory_id:
            source = find_memory(self.bank, query.memory_id)
        elif query.document_id:
            source = find_document(self.bank, query.document_id)
        copies = copies_of(source) if source else []
        return preview(self.bank, source, copies, include_copies=query.include_copies)
