"""What a curator keeps off a page."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import Paging, query
from banks.api.views import BankView, Gone, Listing
from knowledge.pages.exclusions import kept_off, let_back
from knowledge.pages.mental_models import find_model
from memory.queries.citing import Quote, quote_of


class ExclusionReply(BaseModel):
    id: str
    text: str
    evidence: list[Quote]  # none for a heading


class ExclusionList(Listing):
    items: list[ExclusionReply]


class Exclusions(BankView):
    @extend_schema(responses=ExclusionList)
    def get(self, request: Request, model_id: str) -> Response:
        """List the statements and headings that are kept off a mental model, newest first."""
        paging, found = query(request, Paging), kept_off(find_model(self.bank, model_id))
        items = [
            ExclusionReply(id=each.id, text=each.text, evidence=[quote_of(each.fact)] if each.fact else [])
            for each in found[paging.offset : paging.offset + paging.limit]
        ]
        return Response(
            ExclusionList(items=items, total=len(found), limit=paging.limit, offset=paging.offset)
        )

    @extend_schema(responses=Gone)
    def delete(self, request: Request, model_id: str) -> Response:
        """Let back all that is kept off, and queue a refresh."""
        let_back(self.bank, model_id, None)
        return Response(Gone())


class ExclusionDetail(BankView):
    @extend_schema(responses=Gone)
    def delete(self, request: Request, model_id: str, exclusion_id: str) -> Response:
        """Let back one statement or heading, and queue a refresh."""
        let_back(self.bank, model_id, exclusion_id)
        return Response(Gone())


urlpatterns = [
    path("/mental-models/<model_id>/exclusions", Exclusions.as_view()),
    path("/mental-models/<model_id>/exclusions/<exclusion_id>", ExclusionDetail.as_view()),
]
