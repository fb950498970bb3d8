from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import query
from banks.api.views import BankView, Deleted
from banks.fields import Input
from memory.api.retain import Retain
from memory.erasure import Type, delete_memories


class Clearing(Input):
    type: Type | None = None


class ClearsMemories(BankView):
    @extend_schema(responses=Deleted)
    def delete(self, request: Request) -> Response:
        count = delete_memories(self.bank, query(request, Clearing).type)
        return Response(Deleted(message=f"{count} memories are erased.", deleted_count=count))


class AllMemories(ClearsMemories, Retain):
    """Clearing shares its address with retain."""


urlpatterns = [path("/memories", AllMemories.as_view())]
