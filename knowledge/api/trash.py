"""Deleted pages and folders."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.views import BankView, Gone, Listing, endpoint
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
    @endpoint(Rank.READ_KEY)
    def get(self, query: Paging) -> TrashList:
        """List the trash."""
        nodes = trash.trashed(self.bank)
        items = [
            TrashedReply(
                id=node.public_id,
                kind="page" if node.is_page else "folder",
                name=node.name,
                deleted_at=node.trashed_at,
            )
            for node in query.page(nodes)
        ]
        return TrashList(items=items, **query.counts(nodes))


class Trashed(BankView):
    @endpoint(Rank.CURATOR)
    def delete(self, node_id: str) -> Gone:
        """Delete a folder or page in the trash for good."""
        trash.purge_node(self.bank, node_id)
        return Gone()


class RestoreNode(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, node_id: str, body: trash.Restoring) -> NodeReply:
        """Bring a folder or page back from the trash."""
        return describe_node(trash.restore_node(self.bank, node_id, body))
