"""Refresh: bring a mental model's text up to date with the bank."""

from dataclasses import replace

from django.utils import timezone

from banks import operations
from banks.banks import latest_change, writing
from banks.models import Operation
from knowledge.models import MentalModel
from knowledge.refresh import relevance, staleness
from knowledge.revisions import NewBlock, cited_blocks, publish
from knowledge.triggers import scope_of, trigger_of
from memory.engines.contract.write import Brief, DraftBlock
from memory.engines.local import write as local
from memory.models import Memory

KIND = "refresh_mental_model"


def queue_refresh(model: MentalModel, cause: str = "") -> Operation:
    """With no cause of its own, the refresh does nothing unless the model is stale."""
    payload = {"mental_model_id": model.public_id} | ({"cause": cause} if cause else {})
    return operations.enqueue(model.bank, KIND, payload, lane=f"refresh-{model.pk}")


@operations.handles(KIND)
def refresh(operation: Operation) -> bool:
    bank = operation.bank
    seen = latest_change(bank)  # read first: what commits while we write makes the model stale again
    stored = MentalModel.objects.filter(bank=bank, public_id=operation.payload["mental_model_id"])
    model = stored.select_related("bank", "revision").first()
    if model is None:
        return False
    current = [NewBlock.of(block) for block in cited_blocks(model.revision)]
    is_wanted = "cause" in operation.payload or staleness.is_stale(model)
    blocks = _rewrite(model, current) if is_wanted else current
    with writing(bank):
        now = stored.first()
        if now is None or _settings(now) != _settings(model) or not _evidence_stands(blocks):
            return now is not None  # overtaken: start again from what is there now
        is_changed = blocks != current or model.revision is None
        if is_changed:
            publish(model, blocks, operation.payload.get("cause", "new knowledge"))
        stored.update(seen=seen, refreshed_at=timezone.now(), failed_at=None)
        operations.report(
            operation, result={"outcome": "content_written" if is_changed else "content_unchanged"}
        )
    return False


def _rewrite(model: MentalModel, current: list[NewBlock]) -> list[NewBlock]:
    is_delta = trigger_of(model).mode == "delta" and model.seen is not None
    cited = {belief or fact for block in current for fact, belief in block.cites} if is_delta else set()
    statements = relevance.statements_on(model.question, scope_of(model), cited)
    drafts = local.write(Brief(model.question, statements, model.max_tokens))
    unchanged = {block.text: block for block in current}
    return [
        replace(unchanged.pop(draft.text, NewBlock(draft.text)), cites=_citations(draft)) for draft in drafts
    ]


def _citations(draft: DraftBlock) -> list[tuple[int, int | None]]:
    return [
        (fact.pk, None if statement.memory.is_fact else statement.memory.pk)
        for statement in draft.statements
        for fact in statement.facts
    ]


def _settings(model: MentalModel) -> tuple:
    return (
        model.pk,
        model.question,
        model.tags,
        model.trigger,
        model.max_tokens,
        model.revision_id,
        model.seen,
    )


def _evidence_stands(blocks: list[NewBlock]) -> bool:
    cited = {key for block in blocks for pair in block.cites for key in pair if key}
    return Memory.objects.filter(pk__in=cited).count() == len(cited)
