from datetime import datetime
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from banks.api.parsing import Paging, query
from banks.api.views import Listing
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
    @extend_schema(responses=ChunkList)
    def get(self, request: Request, document_id: str) -> Response:
        """List a document's chunks."""
        document, paging = find_document(self.bank, document_id), query(request, Paging)
        chunks = Chunk.objects.filter(part__document=document, part__is_retired=False)
        page = paging.of(chunks.select_related("bank", "part__document").order_by("position"))
        return Response(ChunkList(items=[_describe(each) for each in page], **paging.counts(chunks)))


class ChunkDetail(APIView):
    @extend_schema(responses=ChunkReply)
    def get(self, request: Request, chunk_id: UUID) -> Response:
        """Get a chunk."""
        chunk = Chunk.objects.select_related("bank", "part__document").filter(public_id=chunk_id).first()
        if chunk is None:
            raise NotFound(f"There is no chunk {chunk_id}.")
        return Response(_describe(chunk))


urlpatterns = [path("/documents/<path:document_id>/chunks", Chunks.as_view())]
site_urlpatterns = [path("v1/default/chunks/<uuid:chunk_id>", ChunkDetail.as_view())]
