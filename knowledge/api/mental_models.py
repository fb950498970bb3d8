"""Mental models: create, read, change, refresh, clear and delete them, and edit their blocks."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.views import BankView, Gone, Listing, endpoint
from banks.input.fields import Input
from knowledge.api.revisions import BlockReply, describe_blocks, etag_response, with_if_match
from knowledge.models import MentalModel
from knowledge.pages import mental_models, tree
from knowledge.pages.history import cited_memories
from knowledge.pages.mental_models import BlockChanges, ModelChanges, NewModel, find_model
from knowledge.pages.revisions import blocks_of, content_of
from knowledge.pages.visibility import visible_models
from knowledge.refresh import staleness
from knowledge.refresh.triggers import Trigger, trigger_of
from memory.api.filters import TagQuery
from memory.scope import Scope

Detail = Literal["metadata", "content", "full"]


class ModelQuery(Input):
    detail: Detail = "full"


class ModelsQuery(Paging, TagQuery):
    detail: Detail = "metadata"
    exclude_knowledge_pages: bool = False


class RefreshRequest(Input):
    mode: Literal["full"] | None = None


class ModelReply(BaseModel):
    id: str
    bank_id: str
    name: str
    source_query: str
    tags: list[str]
    max_tokens: int
    trigger: Trigger
    needs_approval: bool
    is_knowledge_page: bool
    is_stale: bool
    stale_cause: str | None
    revision: int
    created_at: datetime
    last_refreshed_at: datetime | None
    last_refresh_failed_at: datetime | None
    next_refresh_at: datetime | None
    content: str | None = None
    blocks: list[BlockReply] | None = None
    reflect_response: dict[str, Any] | None = None


class ModelList(Listing):
    items: list[ModelReply]


class ModelCreated(BaseModel):
    mental_model_id: str
    operation_id: UUID


class Submitted(BaseModel):
    operation_id: UUID
    status: str


def describe_model(model: MentalModel, detail: Detail) -> ModelReply:
    cause = staleness.stale_message(model)
    reply = ModelReply(
        id=model.public_id,
        bank_id=model.bank.public_id,
        name=model.name,
        source_query=model.question,
        tags=model.tags,
        max_tokens=model.max_tokens,
        trigger=trigger_of(model),
        needs_approval=model.needs_approval,
        is_knowledge_page=hasattr(model, "page"),
        is_stale=bool(cause),
        stale_cause=cause,
        revision=model.revision_number,
        created_at=model.created_at,
        last_refreshed_at=model.refreshed_at,
        last_refresh_failed_at=model.failed_at,
        next_refresh_at=model.due_at,
    )
    if detail != "metadata":
        reply.content = content_of(model)
    if detail == "full":
        reply.blocks = describe_blocks(model.revision)
        reply.reflect_response = {
            "text": reply.content,
            "based_on": cited_memories(blocks_of(model.revision)),
        }
    return reply


def model_response(request: Request, model: MentalModel, detail: Detail = "full") -> Response:
    staleness.update_staleness([model])
    return etag_response(request, model, describe_model(model, detail))


class Models(BankView):
    @endpoint(Rank.PUBLIC, tagged_keys=True)
    def get(self, query: ModelsQuery) -> ModelList:
        """List mental models."""
        models = visible_models(Scope(self.bank, query.groups())).select_related("bank", "revision", "page")
        models = (models.filter(page=None) if query.exclude_knowledge_pages else models).order_by("-pk")
        items = [describe_model(model, query.detail) for model in query.page(models)]
        return ModelList(items=items, **query.counts(models))

    @endpoint(Rank.CURATOR)
    def post(self, body: NewModel) -> ModelCreated:
        """Create a mental model, and queue its first build."""
        model, operation = mental_models.create_model(self.bank, body)
        return ModelCreated(mental_model_id=model.public_id, operation_id=operation.public_id)


class ModelDetail(BankView):
    """A page's name and its deletion are the tree's business, by whichever route they come."""

    @endpoint(Rank.PUBLIC, tagged_keys=True, replies={200: ModelReply, 304: None})
    def get(self, model_id: str, query: ModelQuery) -> Response:
        """Get a mental model.

        The reply has an `ETag`, for `If-None-Match` and `If-Match`.
        """
        return model_response(self.request, find_model(self.bank, model_id), query.detail)

    @endpoint(Rank.CURATOR, replies={200: ModelReply})
    def patch(self, model_id: str, body: ModelChanges) -> Response:
        """Change a mental model's settings or content.

        With `If-Match` or `base_revision`, a change to an older revision is refused with 409.
        """
        changes = with_if_match(self.request, body)
        if page := getattr(find_model(self.bank, model_id), "page", None):
            tree.update_node(self.bank, page.public_id, tree.NodeChanges(**changes.given()))
        else:
            mental_models.update_model(self.bank, model_id, changes)
        return model_response(self.request, find_model(self.bank, model_id))

    @endpoint(Rank.CURATOR)
    def delete(self, model_id: str) -> Gone:
        """Delete a mental model."""
        if page := getattr(find_model(self.bank, model_id), "page", None):
            tree.delete_node(self.bank, page.public_id)
        else:
            mental_models.delete_model(self.bank, model_id)
        return Gone()


class Refresh(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, model_id: str, body: RefreshRequest) -> Submitted:
        """Queue a refresh."""
        in_full = body.mode == "full"
        operation = mental_models.request_refresh(self.bank, model_id, in_full=in_full)
        return Submitted(operation_id=operation.public_id, status=operation.status)


class Clear(BankView):
    @endpoint(Rank.CURATOR, replies={200: ModelReply})
    def post(self, model_id: str) -> Response:
        """Drop what the machine wrote, and keep the pinned blocks."""
        return model_response(self.request, mental_models.clear_model(self.bank, model_id))


class BlockDetail(BankView):
    @endpoint(Rank.CURATOR, replies={200: ModelReply})
    def patch(self, model_id: str, block_id: str, body: BlockChanges) -> Response:
        """Edit, pin or unpin a block."""
        changes = with_if_match(self.request, body)
        return model_response(
            self.request, mental_models.update_block(self.bank, model_id, block_id, changes)
        )

    @endpoint(Rank.CURATOR, replies={200: ModelReply})
    def delete(self, model_id: str, block_id: str) -> Response:
        """Remove a block."""
        changes = with_if_match(self.request, BlockChanges(text=""))
        return model_response(
            self.request, mental_models.update_block(self.bank, model_id, block_id, changes)
        )
