from datetime import datetime
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import Paging, body, query
from banks.api.views import BankView, Deleted, Listing
from banks.input.fields import Input, Name
from knowledge.models import Wording
from knowledge.opinions.reply import OpinionReply, describe_opinions
from knowledge.reflect import ReflectRequest, reflect, wordings
from knowledge.reflect.reply import ReflectReply, reply_to
from memory.api.filters import TagQuery
from memory.models import Memory
from memory.scope import Scope


class NewWording(Input):
    text: Name


class WordingReply(BaseModel):
    id: UUID
    text: str
    author: str
    created_at: datetime

    @classmethod
    def of(cls, wording: Wording) -> "WordingReply":
        return cls(**vars(wording) | {"id": wording.public_id})


class WordingList(BaseModel):
    items: list[WordingReply]


class OpinionFilter(Paging, TagQuery):
    state: Memory.State = Memory.State.VALID


class OpinionList(Listing):
    items: list[OpinionReply]


class Reflect(BankView):
    @extend_schema(request=ReflectRequest, responses=ReflectReply)
    def post(self, request: Request) -> Response:
        """Answer a question from mental models, observations and facts."""
        wanted = body(request, ReflectRequest)
        return Response(reply_to(wanted.scope(self.bank), wanted, reflect(self.bank, wanted)))


class Opinions(BankView):
    @extend_schema(responses=OpinionList)
    def get(self, request: Request) -> Response:
        """List the opinions that reflect has formed."""
        wanted = query(request, OpinionFilter)
        scope = Scope(self.bank, wanted.groups())
        rows = scope.visible().filter(type=Memory.Type.OPINION, state=wanted.state).order_by("-pk")
        items = describe_opinions(scope, list(wanted.of(rows.defer("embedding"))))
        return Response(OpinionList(items=items, **wanted.counts(rows)))


class Wordings(BankView):
    @extend_schema(responses=WordingList)
    def get(self, request: Request, model_id: str) -> Response:
        """List other wordings of a mental model's question."""
        return Response(
            WordingList(items=list(map(WordingReply.of, wordings.wordings_of(self.bank, model_id))))
        )

    @extend_schema(request=NewWording, responses={201: WordingReply})
    def post(self, request: Request, model_id: str) -> Response:
        """Add a wording under which reflect gives this mental model's text."""
        wording = wordings.add_wording(self.bank, model_id, body(request, NewWording).text)
        return Response(WordingReply.of(wording), status=201)


class WordingDetail(BankView):
    @extend_schema(responses=Deleted)
    def delete(self, request: Request, model_id: str, wording_id: UUID) -> Response:
        """Remove a wording."""
        wordings.remove_wording(self.bank, model_id, wording_id)
        return Response(Deleted())


urlpatterns = [
    path("/reflect", Reflect.as_view()),
    path("/opinions", Opinions.as_view()),
    path("/mental-models/<model_id>/wordings", Wordings.as_view()),
    path("/mental-models/<model_id>/wordings/<uuid:wording_id>", WordingDetail.as_view()),
]
