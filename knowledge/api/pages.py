"""The knowledge base: its tree, pages, search and export."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.http import HttpRequest
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from banks.access.actors import Rank
from banks.api.views import BankView, Gone, endpoint
from banks.errors import NotFound
from banks.models import Bank, Operation
from knowledge.api.revisions import BlockReply, describe_blocks, etag_response, with_if_match
from knowledge.models import Node
from knowledge.pages import tree
from knowledge.pages.export import export_files, page_markdown
from knowledge.pages.revisions import content_of
from knowledge.pages.search import search_pages
from knowledge.pages.visibility import visible_models
from knowledge.refresh.staleness import stale_message
from knowledge.refresh.triggers import Trigger, trigger_of, type_of
from memory.api.filters import TagQuery
from memory.recall.request import QueryText
from memory.scope import Scope


class SearchQuery(TagQuery):
    q: QueryText
    limit: int = Field(10, ge=1, le=100)


class NodeReply(BaseModel):
    id: str
    kind: Literal["folder", "page"]
    name: str
    parent_id: str | None
    mental_model_id: str | None = None
    description: str | None = None
    tags: list[str] = []
    timestamp: datetime
    is_stale: bool | None = None
    stale_cause: str | None = None
    needs_approval: bool | None = None
    last_refresh_failed_at: datetime | None = None
    trigger: Trigger | None = None
    children: list["NodeReply"]


class TreeReply(BaseModel):
    roots: list[NodeReply]


class PageCreated(BaseModel):
    page_id: str
    mental_model_id: str
    operation_id: UUID


class PageReply(BaseModel):
    id: str
    name: str
    type: str
    description: str
    tags: list[str]
    timestamp: datetime
    body: str
    markdown: str
    mental_model_id: str
    revision: int
    blocks: list[BlockReply]


class SearchResult(BaseModel):
    id: str
    name: str
    mental_model_id: str
    source_query: str
    snippet: str
    score: float
    updated_at: datetime


class SearchReply(BaseModel):
    results: list[SearchResult]
    total: int


class ExportedFile(BaseModel):
    path: str
    content: str


class ExportReply(BaseModel):
    files: list[ExportedFile]


def describe_node(node: Node, children: list[tree.Branch] | None = None) -> NodeReply:
    reply = NodeReply(
        id=node.public_id,
        kind="page" if node.is_page else "folder",
        name=node.name,
        parent_id=node.parent.public_id if node.parent else None,
        timestamp=node.created_at,
        children=[describe_node(branch.node, branch.children) for branch in children or []],
    )
    if model := node.model:
        reply.mental_model_id, reply.description, reply.tags = model.public_id, model.question, model.tags
        reply.timestamp, reply.last_refresh_failed_at = model.changed_at, model.failed_at
        reply.stale_cause, reply.trigger = stale_message(model), trigger_of(model)
        reply.is_stale, reply.needs_approval = bool(reply.stale_cause), model.needs_approval
    return reply


def describe_creation(page: Node, operation: Operation) -> PageCreated:
    return PageCreated(
        page_id=page.public_id, mental_model_id=page.content.public_id, operation_id=operation.public_id
    )


def _page_response(request: Request, page: Node) -> Response:
    model = page.content
    reply = PageReply(
        id=page.public_id,
        name=page.name,
        type=type_of(model),
        description=model.question,
        tags=model.tags,
        timestamp=model.changed_at,
        body=content_of(model),
        markdown=page_markdown(page),
        mental_model_id=model.public_id,
        revision=model.revision_number,
        blocks=describe_blocks(model.revision),
    )
    return etag_response(request, model, reply)


def _check_page(request: HttpRequest, bank: Bank, page_id: str) -> None:
    if not visible_models(Scope(bank)).filter(page__public_id=page_id).exists():
        raise NotFound("There is no such page under this key's tags.")


class Tree(BankView):
    @endpoint(Rank.PUBLIC, tagged_keys=True)
    def get(self, query: TagQuery) -> TreeReply:
        """Get the tree of folders and pages."""
        roots = tree.read_tree(Scope(self.bank, query.groups()))
        return TreeReply(roots=[describe_node(branch.node, branch.children) for branch in roots])


class Folders(BankView):
    @endpoint(Rank.CURATOR, status=201)
    def post(self, body: tree.NewFolder) -> NodeReply:
        """Create a folder."""
        return describe_node(tree.create_folder(self.bank, body))


class Pages(BankView):
    @endpoint(Rank.CURATOR, status=201)
    def post(self, body: tree.NewPage) -> PageCreated:
        """Create a page, and queue its first build."""
        return describe_creation(*tree.create_page(self.bank, body))


class PageDetail(BankView):
    @endpoint(Rank.PUBLIC, tagged_keys=_check_page, replies={200: PageReply, 304: None})
    def get(self, page_id: str) -> Response:
        """Get a page, with its blocks and their evidence.

        The reply has an `ETag`, for `If-None-Match` and `If-Match`.
        """
        return _page_response(self.request, tree.find_page(self.bank, page_id))

    @endpoint(Rank.CURATOR, replies={200: PageReply})
    def patch(self, page_id: str, body: tree.NodeChanges) -> Response:
        """Change a page's settings or content."""
        tree.find_page(self.bank, page_id)
        tree.update_node(self.bank, page_id, with_if_match(self.request, body))
        return _page_response(self.request, tree.find_page(self.bank, page_id))


class NodeDetail(BankView):
    @endpoint(Rank.CURATOR)
    def patch(self, node_id: str, body: tree.NodeChanges) -> NodeReply:
        """Rename, move or change a folder or a page."""
        changes = with_if_match(self.request, body)
        return describe_node(tree.update_node(self.bank, node_id, changes))

    @endpoint(Rank.CURATOR)
    def delete(self, node_id: str) -> Gone:
        """Move a page, or a folder with all in it, to the trash."""
        tree.delete_node(self.bank, node_id)
        return Gone()


class Search(BankView):
    @endpoint(Rank.PUBLIC, tagged_keys=True)
    def get(self, query: SearchQuery) -> SearchReply:
        """Search the pages."""
        results = [
            SearchResult(
                id=hit.page.public_id,
                name=hit.page.name,
                mental_model_id=hit.page.content.public_id,
                source_query=hit.page.content.question,
                snippet=hit.snippet,
                score=hit.score,
                updated_at=hit.page.content.changed_at,
            )
            for hit in search_pages(Scope(self.bank, query.groups()), query.q, query.limit)
        ]
        return SearchReply(results=results, total=len(results))


class Export(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self) -> ExportReply:
        """Export the pages as markdown files."""
        files = [ExportedFile(path=name, content=text) for name, text in export_files(self.bank).items()]
        return ExportReply(files=files)
