import hashlib
from datetime import datetime
from typing import Any, Literal

from django.db.models import Count, Exists, OuterRef, Prefetch, Q
from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import query
from banks.api.views import BankView, Deleted, Listing
from memory.api.filters import ListFilter
from memory.erasure import delete_document
from memory.finding import find_document
from memory.models import Chunk, Document, Fact, Part
from memory.scope import Scope
from memory.stats import tally


class DocumentFilter(ListFilter):
    time_field: Literal["created_at", "updated_at"] = "updated_at"


class DocumentRow(BaseModel):
    id: str
    bank_id: str
    title: str
    content_hash: str
    created_at: datetime
    updated_at: datetime
    text_length: int
    memory_unit_count: int
    tags: list[str]
    document_metadata: dict[str, str]
    retain_params: dict[str, Any]
    observation_scopes: str | list[list[str]] | None


class DocumentList(Listing):
    items: list[DocumentRow]


class DocumentReply(DocumentRow):
    original_text: str
    nodes_by_fact_type: dict[str, int]


class DocumentDeleted(Deleted):
    document_id: str
    memory_units_deleted: int


def _row(bank_id: str, document: Document, parts: list[Part], fact_count: int) -> DocumentRow:
    last, digests = parts[-1], "".join(part.digest for part in parts)
    return DocumentRow(
        id=document.public_id,
        bank_id=bank_id,
        title=document.title,
        content_hash=digests if len(parts) == 1 else hashlib.sha256(digests.encode()).hexdigest(),
        created_at=document.created_at,
        updated_at=document.updated_at,
        text_length=last.start + last.length,
        memory_unit_count=fact_count,
        tags=sorted({tag for part in parts for tag in part.tags}),
        document_metadata={key: value for part in parts for key, value in part.metadata.items()},
        retain_params={"context": last.context, "event_date": last.timestamp},
        observation_scopes=last.observation_scopes or None,
    )


class Documents(BankView):
    @extend_schema(responses=DocumentList)
    def get(self, request: Request) -> Response:
        wanted = query(request, DocumentFilter)
        current = Part.objects.filter(is_retired=False)
        passing = current.filter(Scope(self.bank, wanted.groups()).tags(), document=OuterRef("pk"))
        rows = Document.objects.filter(Exists(passing), wanted.between(wanted.time_field), bank=self.bank)
        if wanted.q:
            says_it = Chunk.objects.filter(
                part__document=OuterRef("pk"), part__is_retired=False, text__icontains=wanted.q
            )
            rows = rows.filter(Q(public_id__icontains=wanted.q) | Exists(says_it))
        with_parts = rows.prefetch_related(Prefetch("parts", current.order_by("start")))
        documents = list(wanted.of(with_parts.order_by("-updated_at", "-pk")))
        facts = Fact.objects.valid().filter(chunk__part__document__in=documents)
        counts = dict(facts.values_list("chunk__part__document").annotate(Count("pk")))
        items = [
            _row(self.bank_id, each, list(each.parts.all()), counts.get(each.pk, 0)) for each in documents
        ]
        return Response(DocumentList(items=items, **wanted.counts(rows)))


class DocumentDetail(BankView):
    @extend_schema(responses=DocumentReply)
    def get(self, request: Request, document_id: str) -> Response:
        document = find_document(self.bank, document_id)
        types = tally(Fact.objects.valid().filter(chunk__part__document=document), "type")
        row = _row(self.bank_id, document, list(document.current_parts()), sum(types.values()))
        return Response(DocumentReply(**dict(row), original_text=document.text(), nodes_by_fact_type=types))

    @extend_schema(responses=DocumentDeleted)
    def delete(self, request: Request, document_id: str) -> Response:
        count = delete_document(find_document(self.bank, document_id))
        message = f"The document and its {count} facts are erased."
        return Response(DocumentDeleted(message=message, document_id=document_id, memory_units_deleted=count))


urlpatterns = [
    path("/documents", Documents.as_view()),
    path("/documents/<path:document_id>", DocumentDetail.as_view()),
]
