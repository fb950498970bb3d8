"""Deleted pages and folders."""

from datetime import datetime
from typing import Literal

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import Paging, body, query
from banks.api.views import BankView, Gone, Listing
from knowledge.api.pages import NodeReply, describe_node
from knowledge.pages import trash


class TrashedReply(BaseModel):
    id: str
    kind: Literal["folder", "page"]
    name: str
    deleted_at: datetime | None


class TrashList(Listing):
    items: list[TrashedReply]


class Trash(BankView):
    @extend_schema(responses=TrashList)
    def get(self, request: Request) -> Response:
        """List the trash."""
        paging, nodes = query(request, Paging), trash.trashed(self.bank)
        items = [
            TrashedReply(
                id=it.public_id,
                kind="page" if it.is_page else "folder",
                name=it.name,
                deleted_at=it.trashed_at,
            )
            for it in paging.of(nodes)
        ]
        return Response(TrashList(items=items, **paging.counts(nodes)))


class Trashed(BankView):
    @extend_schema(responses=Gone)
    def delete(self, request: Request, node_id: str) -> Response:
        """Delete a folder or page in the trash for good."""
        trash.purge_node(self.bank, node_id)
        return Response(Gone())


class RestoreNode(BankView):
    @extend_schema(request=trash.Restoring, responses=NodeReply)
    def post(self, request: Request, node_id: str) -> Response:
        """Bring a folder or page back from the trash."""
        return Response(describe_node(trash.restore_node(self.bank, node_id, body(request, trash.Restoring))))


urlpatterns = [
    path("/knowledge-base/trash", Trash.as_view()),
    path("/knowledge-base/trash/<node_id>", Trashed.as_view()),
    path("/knowledge-base/trash/<node_id>/restore", RestoreNode.as_view()),
]
