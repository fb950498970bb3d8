"""The knowledge base: its tree, pages, search and export."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import body, query
from banks.api.views import BankView, Gone
from banks.models import Operation
from knowledge.api.revisions import BlockReply, describe_blocks, on_revision, tagged
from knowledge.models import Node
from knowledge.pages import tree
from knowledge.pages.export import export_files, page_markdown
from knowledge.pages.revisions import content_of
from knowledge.pages.search import search_pages
from knowledge.refresh.staleness import known_cause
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
        children=[describe_node(each.node, each.children) for each in children or []],
    )
    if model := node.model:
        reply.mental_model_id, reply.description, reply.tags = model.public_id, model.question, model.tags
        reply.timestamp, reply.last_refresh_failed_at = model.changed_at, model.failed_at
        reply.stale_cause, reply.trigger = known_cause(model), trigger_of(model)
        reply.is_stale, reply.needs_approval = bool(reply.stale_cause), model.needs_approval
    return reply


def describe_creation(page: Node, operation: Operation) -> PageCreated:
    return PageCreated(
        page_id=page.public_id, mental_model_id=page.content.public_id, operation_id=operation.public_id
    )


class Tree(BankView):
    @extend_schema(responses=TreeReply)
    def get(self, request: Request) -> Response:
        """Get the tree of folders and pages."""
        roots = tree.read_tree(Scope(self.bank, query(request, TagQuery).groups()))
        return Response(TreeReply(roots=[describe_node(each.node, each.children) for each in roots]))


class Folders(BankView):
    @extend_schema(request=tree.NewFolder, responses={201: NodeReply})
    def post(self, request: Request) -> Response:
        """Create a folder."""
        return Response(
            describe_node(tree.create_folder(self.bank, body(request, tree.NewFolder))), status=201
        )


class Pages(BankView):
    @extend_schema(request=tree.NewPage, responses={201: PageCreated})
    def post(self, request: Request) -> Response:
        """Create a page, and queue its first build."""
        return Response(
            describe_creation(*tree.create_page(self.bank, body(request, tree.NewPage))), status=201
        )


class PageDetail(BankView):
    @extend_schema(responses={200: PageReply, 304: None})
    def get(self, request: Request, page_id: str) -> Response:
        """Get a page, with its blocks and their evidence.

        The reply has an `ETag`, for `If-None-Match` and `If-Match`.
        """
        page = tree.find_page(self.bank, page_id)
        model = page.content
        return tagged(
            request,
            model,
            PageReply(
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
            ),
        )

    @extend_schema(request=tree.NodeChanges, responses=PageReply)
    def patch(self, request: Request, page_id: str) -> Response:
        """Change a page's settings or content."""
        tree.find_page(self.bank, page_id)
        tree.update_node(self.bank, page_id, on_revision(request, body(request, tree.NodeChanges)))
        return self.get(request, page_id)


class NodeDetail(BankView):
    @extend_schema(request=tree.NodeChanges, responses=NodeReply)
    def patch(self, request: Request, node_id: str) -> Response:
        """Rename, move or change a folder or a page."""
        changes = on_revision(request, body(request, tree.NodeChanges))
        return Response(describe_node(tree.update_node(self.bank, node_id, changes)))

    @extend_schema(responses=Gone)
    def delete(self, request: Request, node_id: str) -> Response:
        """Move a page, or a folder with all in it, to the trash."""
        tree.delete_node(self.bank, node_id)
        return Response(Gone())


class Search(BankView):
    @extend_schema(responses=SearchReply)
    def get(self, request: Request) -> Response:
        """Search the pages."""
        wanted = query(request, SearchQuery)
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
            for hit in search_pages(Scope(self.bank, wanted.groups()), wanted.q, wanted.limit)
        ]
        return Response(SearchReply(results=results, total=len(results)))


class Export(BankView):
    @extend_schema(responses=ExportReply)
    def get(self, request: Request) -> Response:
        """Export the pages as markdown files."""
        files = [ExportedFile(path=name, content=text) for name, text in export_files(self.bank).items()]
        return Response(ExportReply(files=files))


urlpatterns = [
    path("/knowledge-base/tree", Tree.as_view()),
    path("/knowledge-base/folders", Folders.as_view()),
    path("/knowledge-base/pages", Pages.as_view()),
    path("/knowledge-base/pages/<page_id>", PageDetail.as_view()),
    path("/knowledge-base/nodes/<node_id>", NodeDetail.as_view()),
    path("/knowledge-base/search", Search.as_view()),
    path("/knowledge-base/export", Export.as_view()),
]
