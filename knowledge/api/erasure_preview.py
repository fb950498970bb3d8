from typing import Self

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import model_validator
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import query
from banks.api.views import BankView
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
    @extend_schema(responses=ErasurePreview)
    def get(self, request: Request) -> Response:
        """See what would go with a memory or a document, before erasing it."""
        target = query(request, Target)
        source: Memory | Document | None = None
        if target.memory_id:
            source = find_memory(self.bank, target.memory_id)
        elif target.document_id:
            source = find_document(self.bank, target.document_id)
        copies = copies_of(source) if source else []
        return Response(preview(self.bank, source, copies, include_copies=target.include_copies))


urlpatterns = [path("/erasure/preview", Preview.as_view())]
