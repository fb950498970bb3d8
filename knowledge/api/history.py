"""A mental model's past revisions, and what a refresh would make of it."""

import time
from collections import Counter
from datetime import datetime
from typing import Any

from django.utils import timezone
from pydantic import BaseModel, RootModel
from rest_framework.response import Response

from banks import llm
from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.views import BankView, endpoint
from knowledge.api.mental_models import ModelReply, RefreshRequest, model_response
from knowledge.api.revisions import BlockReply, describe_blocks, with_if_match
from knowledge.models import MentalModel, Revision
from knowledge.pages.editing import find_revision
from knowledge.pages.history import cited_memories, published_revisions
from knowledge.pages.mental_models import Restoration, find_model, restore_revision
from knowledge.pages.revisions import blocks_of, body_of, diff_of
from knowledge.refresh import staleness
from knowledge.refresh.engines.contract import Edit, Outcome, Plan
from knowledge.refresh.planning import plan_refresh
from knowledge.refresh.triggers import TYPE_TAG, trigger_of
from memory.api.retain import TokenUsage


class Change(BaseModel):
    revision: int | None
    changed_at: datetime
    author: str | None
    cause: str
    content: str
    previous_content: str
    previous_reflect_response: dict[str, Any]
    diff: str
    blocks: list[BlockReply] | None = None


class ChangeList(RootModel[list[Change]]):
    pass


class DryRun(BaseModel):
    mental_model_id: str
    name: str
    requested_mode: str
    effective_mode: str
    outcome: Outcome
    would_persist: bool
    scope: dict[str, Any]
    window: dict[str, datetime | None]
    facts: dict[str, dict[str, int]]
    based_on: dict[str, list[dict[str, Any]]]
    current_content: str
    candidate_content: str
    preview_content: str
    diff: str
    delta_operations: dict[str, list[dict[str, Any]]]
    trace: dict[str, Any]
    usage: dict[str, int] = {}
    duration_ms: int = 0
    warnings: list[str]


def describe_change(revision: Revision) -> Change:
    earlier = blocks_of(revision.base)
    before, after = body_of(earlier), body_of(list(revision.blocks.all()))
    return Change(
        revision=revision.number,
        changed_at=revision.created_at,
        author=revision.author or None,
        cause=revision.cause,
        content=after,
        previous_content=before,
        previous_reflect_response={"based_on": cited_memories(earlier)},
        diff=diff_of(before, after),
    )


def describe_plan(model: MentalModel, plan: Plan) -> DryRun:
    trigger, used = trigger_of(model), cited_memories(plan.blocks)
    before, after = body_of(plan.before), body_of(plan.blocks)
    mode = "full" if plan.is_full else "delta"
    texts = {block.public_id: block.text for block in plan.before}
    made = [edit for edit in plan.edits.applied if edit.op != "replace" or edit.text != texts[edit.block]]
    return DryRun(
        mental_model_id=model.public_id,
        name=model.name,
        requested_mode=trigger.mode,
        effective_mode=mode,
        outcome=plan.outcome,
        would_persist=plan.outcome == Outcome.WRITTEN and not (model.needs_approval or model.is_written),
        scope=trigger.model_dump(by_alias=True, include={"tag_groups", "fact_types"})
        | {
            "tags": [tag for tag in model.tags if not tag.startswith(TYPE_TAG)],
            "tags_match": trigger.tags_match or "all_strict",
            "exclude_mental_models": True,
        },
        window={
            "created_after": None if plan.is_full else model.refreshed_at,
            "created_before": timezone.now(),
        },
        facts={
            "retrieved": Counter(statement.memory.type for statement in plan.statements),
            "used": {kind: len(memories) for kind, memories in used.items() if memories},
        },
        based_on=used,
        current_content=before,
        candidate_content=after,
        preview_content=after,
        diff=diff_of(before, after),
        delta_operations={
            "applied": [_describe_edit(edit) for edit in made],
            "skipped": [_describe_edit(edit) | {"reason": why} for edit, why in plan.edits.skipped],
        },
        trace={"effective_mode": mode, "outcome": plan.outcome},
        warnings=list(
            filter(None, [plan.failure or (plan.omission and model.Omission(plan.omission).label)])
        ),
    )


def _describe_edit(edit: Edit) -> dict[str, Any]:
    return {"op": edit.op, "block_id": edit.block or None, "text": edit.text}


class History(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, model_id: str, query: Paging) -> ChangeList:
        """List a mental model's revisions, newest first."""
        revisions = query.page(published_revisions(find_model(self.bank, model_id)))
        return ChangeList([describe_change(revision) for revision in revisions])


class RevisionDetail(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, model_id: str, number: int) -> Change:
        """Get one revision, with its blocks."""
        revision = find_revision(find_model(self.bank, model_id), number)
        return describe_change(revision).model_copy(update={"blocks": describe_blocks(revision)})


class Restore(BankView):
    @endpoint(Rank.CURATOR, replies={200: ModelReply})
    def post(self, model_id: str, number: int, body: Restoration) -> Response:
        """Publish an earlier revision again."""
        wanted = with_if_match(self.request, body)
        return model_response(self.request, restore_revision(self.bank, model_id, number, wanted))


class DryRunRefresh(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, model_id: str, body: RefreshRequest) -> DryRun:
        """See what a refresh would write, and store nothing."""
        model, started = find_model(self.bank, model_id), time.monotonic()
        staleness.update_staleness([model])
        with llm.metering() as usage:
            plan = plan_refresh(model, in_full=body.mode == "full")
        reply = describe_plan(model, plan)
        reply.usage = dict(TokenUsage.of(usage))
        reply.duration_ms = round(1000 * (time.monotonic() - started))
        return reply
