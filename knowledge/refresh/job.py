"""Refresh: bring a mental model's text up to date with the bank."""

from typing import NotRequired, TypedDict

from django.utils import timezone

from banks import operations
from banks.errors import Postponed, Refusal
from banks.lock import latest_change, needs_lock, writing
from banks.models import Operation
from knowledge.models import MentalModel
from knowledge.pages.revisions import blocks_of, body_of, close_reviews, open_reviews, propose, publish
from knowledge.refresh import staleness
from knowledge.refresh.engines.contract import Outcome, Plan
from knowledge.refresh.planning import plan_refresh
from memory.models import Memory
from memory.support import record_refusal

KIND = "refresh_mental_model"


class Payload(TypedDict):
    """A refresh's arguments. One not asked for is left out, since it may fold into a refresh that asks."""

    mental_model_id: str
    cause: NotRequired[str]
    in_full: NotRequired[bool]


def queue_refresh(model: MentalModel, cause: str = "", *, in_full: bool = False) -> Operation:
    """Queue a refresh. With no cause of its own, it does nothing unless the model is stale."""
    payload = Payload(mental_model_id=model.public_id)
    if cause:
        payload["cause"] = cause
    if in_full:
        payload["in_full"] = True
    return operations.enqueue(model.bank, KIND, payload, lane=f"refresh-{model.pk}")


def refresh(operation: Operation) -> bool:
    """Plan a refresh without the lock, then store it. Returns whether to run again, having been overtaken."""
    payload: Payload = operation.payload
    bank = operation.bank
    seen = latest_change(bank)  # read first: what commits while we write makes the model stale again
    stored = MentalModel.objects.filter(bank=bank, public_id=payload["mental_model_id"])
    model = stored.select_related("bank", "revision").filter(page__trashed_at=None).first()
    if model is None:
        return False
    staleness.update_staleness([model])
    if "cause" not in payload and not staleness.cause_to_refresh(model):
        operations.report(operation, result={"outcome": Outcome.NOTHING_NEW})
        return False
    try:
        plan = plan_refresh(model, in_full="in_full" in payload)
        operations.report(operation, result={"outcome": plan.outcome})
        for refused in plan.refused:
            record_refusal(bank, refused)
        if plan.failure:
            raise Refusal(plan.failure)
    except Refusal as refusal:
        if not isinstance(refusal, Postponed):
            stored.update(failed_at=timezone.now())
        raise
    with writing(bank):
        current = stored.first()
        if current is None or _inputs(current) != _inputs(model) or not _sources_still_exist(plan):
            return current is not None  # overtaken: start again from what is there now
        review = _publish_or_propose(current, plan, plan.cause or payload.get("cause"))
        operations.report(operation, result={"outcome": plan.outcome} | review)
        stored.update(
            seen=seen,
            weighed=seen,
            stale_cause="",
            omission=plan.omission,
            guidance_digest=plan.guidance.digest if plan.guidance else "",
            refreshed_at=timezone.now(),
            failed_at=None,
        )
    staleness.update_staleness(list(stored.select_related("bank")))
    return False


@needs_lock
def withdraw_proposal(model: MentalModel) -> None:
    """Close the refresh that awaits approval, if there is one."""
    if model.proposal_id:
        close_reviews(open_reviews(model).filter(revision=model.proposal_id), "overtaken")
        model.proposal = None
        model.save(update_fields=["proposal"])


def _publish_or_propose(model: MentalModel, plan: Plan, cause: str | None) -> dict[str, str]:
    """Publish the plan's text, or propose it. Returns what to add to the operation's result."""
    if plan.outcome == Outcome.NOTHING_NEW:
        return {}
    text = body_of(plan.blocks)
    if (model.needs_approval or model.is_written) and text != body_of(plan.before):
        if text != body_of(blocks_of(model.proposal)) or not model.proposal:
            withdraw_proposal(model)
            model.proposal = propose(model, plan.blocks, model.revision, cause or "new knowledge").revision
            model.save(update_fields=["proposal"])
        return {"review_id": str(open_reviews(model).get(revision=model.proposal).public_id)}
    withdraw_proposal(model)
    if plan.blocks != plan.before or model.revision is None:
        publish(model, plan.blocks, cause or "new knowledge")
    return {}


def _inputs(model: MentalModel) -> tuple:
    """What a plan depends on in the model's row, to tell whether that changed meanwhile."""
    return (
        *(model.pk, model.question, model.tags, model.trigger, model.max_tokens),
        *(model.revision_id, model.proposal_id, model.seen),
    )


def _sources_still_exist(plan: Plan) -> bool:
    """Whether none of the memories that the writer read has been erased."""
    read = {key for block in (*plan.before, *plan.blocks) for pair in block.cites for key in pair if key}
    read |= {memory.pk for statement in plan.statements for memory in (statement.memory, *statement.facts)}
    return Memory.objects.filter(pk__in=read).count() == len(read)
