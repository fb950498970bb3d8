"""The pages that a bank proposes."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import Paging, body, query
from banks.api.views import BankView, Listing
from knowledge.api.pages import PageCreated, describe_creation
from knowledge.suggestions import proposing


class SuggestionReply(BaseModel):
    id: str
    name: str
    folder: str
    source_query: str
    fact_count: int


class SuggestionList(Listing):
    items: list[SuggestionReply]


class Accepted(BaseModel):
    items: list[PageCreated]


class Dismissed(BaseModel):
    dismissed: int


class Suggestions(BankView):
    @extend_schema(responses=SuggestionList)
    def get(self, request: Request) -> Response:
        """List the pages that the bank proposes."""
        paging, found = query(request, Paging), proposing.suggestions(self.bank)
        items = [
            SuggestionReply(
                id=each.id,
                name=each.topic.name,
                folder=each.topic.folder,
                source_query=each.topic.question,
                fact_count=len(each.topic.facts),
            )
            for each in paging.of(found)
        ]
        return Response(SuggestionList(items=items, **paging.counts(found)))


class AcceptSuggestions(BankView):
    @extend_schema(request=proposing.Choice, responses={201: Accepted})
    def post(self, request: Request) -> Response:
        """Create suggested pages."""
        created = proposing.accept(self.bank, body(request, proposing.Choice))
        return Response(Accepted(items=[describe_creation(*each) for each in created]), status=201)


class DismissSuggestions(BankView):
    @extend_schema(request=proposing.Choice, responses=Dismissed)
    def post(self, request: Request) -> Response:
        """Dismiss suggested pages."""
        return Response(Dismissed(dismissed=proposing.dismiss(self.bank, body(request, proposing.Choice))))


urlpatterns = [
    path("/knowledge-base/suggestions", Suggestions.as_view()),
    path("/knowledge-base/suggestions/accept", AcceptSuggestions.as_view()),
    path("/knowledge-base/suggestions/dismiss", DismissSuggestions.as_view()),
]
