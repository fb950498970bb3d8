"""The knowledge base's eight operations."""

from datetime import datetime
from typing import Literal
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import body, query
from banks.api.views import BankView
from knowledge import tree
from knowledge.export import export_files, page_body, page_markdown
from knowledge.models import Block, Node
from knowledge.refresh.staleness import is_stale
from knowledge.revisions import cited_blocks
from knowledge.search import search_pages
from knowledge.triggers import Trigger, trigger_of, type_of
from memory.api.filters import TagQuery
from memory.citing import Quote, quote_of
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
    last_refresh_failed_at: datetime | None = None
    trigger: Trigger | None = None
    children: list["NodeReply"]


class TreeReply(BaseModel):
    roots: list[NodeReply]


class PageCreated(BaseModel):
    page_id: str
    mental_model_id: str
    operation_id: UUID


class BlockReply(BaseModel):
    id: str
    text: str
    pinned: bool
    evidence: list[Quote]


class PageReply(BaseModel):
    id: str
    name: str
    type: str
    description: str
    tags: list[str]
    timestamp: datetime
    body: str
    markdown: str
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


class NodeDeleted(BaseModel):
    status: Literal["deleted"] = "deleted"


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
        reply.is_stale, reply.trigger = is_stale(model), trigger_of(model)
    return reply


def describe_block(block: Block) -> BlockReply:
    quotes = [quote_of(fact) for fact in block.facts()]
    return BlockReply(id=block.public_id, text=block.text, pinned=block.is_pinned, evidence=quotes)


class Tree(BankView):
    @extend_schema(responses=TreeReply)
    def get(self, request: Request) -> Response:
        roots = tree.read_tree(Scope(self.bank, query(request, TagQuery).groups()))
        return Response(TreeReply(roots=[describe_node(each.node, each.children) for each in roots]))


class Folders(BankView):
    @extend_schema(request=tree.NewFolder, responses={201: NodeReply})
    def post(self, request: Request) -> Response:
        return Response(
            describe_node(tree.create_folder(self.bank, body(request, tree.NewFolder))), status=201
        )


class Pages(BankView):
    @extend_schema(request=tree.NewPage, responses={201: PageCreated})
    def post(self, request: Request) -> Response:
        page, operation = tree.create_page(self.bank, body(request, tree.NewPage))
        created = PageCreated(
            page_id=page.public_id, mental_model_id=page.content.public_id, operation_id=operation.public_id
        )
        return Response(created, status=201)


class PageDetail(BankView):
    @extend_schema(responses=PageReply)
    def get(self, request: Request, page_id: str) -> Response:
        page = tree.find_page(self.bank, page_id)
        model = page.content
        return Response(
            PageReply(
                id=page.public_id,
                name=page.name,
                type=type_of(model),
                description=model.question,
                tags=model.tags,
                timestamp=model.changed_at,
                body=page_body(page),
                markdown=page_markdown(page),
                revision=model.revision.number if model.revision else 0,
                blocks=[describe_block(block) for block in cited_blocks(model.revision)],
            )
        )


class NodeDetail(BankView):
    @extend_schema(request=tree.NodeChanges, responses=NodeReply)
    def patch(self, request: Request, node_id: str) -> Response:
        return Response(describe_node(tree.update_node(self.bank, node_id, body(request, tree.NodeChanges))))

    @extend_schema(responses=NodeDeleted)
    def delete(self, request: Request, node_id: str) -> Response:
        tree.delete_node(self.bank, node_id)
        return Response(NodeDeleted())


class Search(BankView):
    @extend_schema(responses=SearchReply)
    def get(self, request: Request) -> Response:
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
