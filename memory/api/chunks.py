from datetime import datetime
from uuid import UUID

from pydantic import BaseModel

from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.views import ApiView, Listing, endpoint
from banks.errors import NotFound
from memory.api.documents import BelowDocument
from memory.models import Chunk
from memory.queries.finding import find_document


class ChunkReply(BaseModel):
    chunk_id: UUID
    document_id: str
    bank_id: str
    chunk_index: int
    chunk_text: str
    start: int
    created_at: datetime


class ChunkList(Listing):
    items: list[ChunkReply]


def _describe(chunk: Chunk) -> ChunkReply:
    return ChunkReply(
        chunk_id=chunk.public_id,
        document_id=chunk.part.document.public_id,
        bank_id=chunk.bank.public_id,
        chunk_index=chunk.position,
        chunk_text=chunk.text,
        start=chunk.part.start + chunk.start,
        created_at=chunk.created_at,
    )


class Chunks(BelowDocument):
    @endpoint(Rank.READ_KEY)
    def get(self, document_id: str, query: Paging) -> ChunkList:
        """List a document's chunks."""
        document = find_document(self.bank, document_id)
        chunks = Chunk.objects.filter(part__document=document, part__is_retired=False)
        page = query.page(chunks.select_related("bank", "part__document").order_by("position"))
        return ChunkList(items=[_describe(chunk) for chunk in page], **query.counts(chunks))


class ChunkDetail(ApiView):
    @endpoint(Rank.READ_KEY, bank_from_model=Chunk)
    def get(self, chunk_id: UUID) -> ChunkReply:
        """Get a chunk."""
        chunk = Chunk.objects.select_related("bank", "part__document").filter(public_id=chunk_id).first()
        if chunk is None:
            raise NotFound(f"There is no chunk {chunk_id}.")
        return _describe(chunk)
