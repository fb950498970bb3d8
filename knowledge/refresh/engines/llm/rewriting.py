"""Have an LLM edit a page: choose what it reads, and keep only the edits that pass the checks."""

from dataclasses import replace

from knowledge.models import MentalModel
from knowledge.pages.revisions import NewBlock
from knowledge.refresh.engines import edits
from knowledge.refresh.engines.contract import Brief, Outcome, Plan, Standing
from knowledge.refresh.engines.llm import support
from knowledge.refresh.engines.llm import write as llm_write
from knowledge.refresh.engines.local.write import write
from knowledge.refresh.triggers import trigger_of
from knowledge.statements import BEARS_ON, Statement
from memory.inference import count_tokens
from memory.text.rendering import is_heading

OFFERED = {"low": 20, "mid": 50, "high": 120}  # new statements that an LLM reads, by budget


def edit_page(model: MentalModel, plan: Plan, brief: Brief) -> list[NewBlock]:
    """Blocks that have lost their footing go first, unread. What stands of them is offered again."""
    pairs = list(zip(plan.before, brief.page, strict=True))
    kept = [(block, it) for block, it in pairs if block.is_pinned or _holds(model, plan, block, it)]
    page = [block if block.is_pinned else edits.recited(block, it.statements) for block, it in kept]
    on_page = {each.memory.pk for _, it in kept if not is_heading(it.text) for each in it.statements}
    orphans = {each.memory.pk for _, it in pairs for each in it.statements} - on_page
    offered = _offered(model, plan, brief, on_page, orphans)
    brief = replace(brief, statements=offered, page=[it for _, it in kept])
    room = model.max_tokens - sum(count_tokens(each.text) for each in page)
    for edit in llm_write.edit(model.bank, brief) if offered else []:
        pieces, applied = support.pieces_of(edit, brief), plan.edits.applied
        growth = count_tokens(edit.text) - sum(
            count_tokens(each.text) for each in page if edit.op != "add" and each.public_id == edit.block
        )
        faults = [
            *(edits.fault_in(each, page, applied) for each in pieces),
            "the page is full" * (growth > room),
        ]
        fault = next(filter(None, faults), "") or support.fault_in(pieces, brief, applied)
        plan.edits.take(pieces, fault)
        room -= 0 if fault else growth
    if all(is_heading(each.text) for each in plan.edits.applied):
        if any(each.memory.pk in orphans and not each.memory.valid_until for each in offered):
            plan.outcome = Outcome.EMPTY
        elif plan.edits.skipped:
            plan.outcome = Outcome.NOT_APPLIED
    return edits.apply(plan.edits.applied, page, plan.before)


def _holds(model: MentalModel, plan: Plan, block: NewBlock, standing: Standing) -> bool:
    if plan.is_full or is_heading(block.text):
        return not plan.is_full
    if len(standing.statements) < len({belief or fact for fact, belief in block.cites}) or not block.cites:
        return False
    changed = [each.memory for each in standing.statements if each.memory.changed > (model.seen or 0)]
    if any(each.valid_until for each in changed):
        return False
    return not (changed and support.unsupported(block.text, standing.statements, model.question))


def _offered(
    model: MentalModel, plan: Plan, brief: Brief, on_page: set[int], orphans: set[int]
) -> list[Statement]:
    """What is new to the page. The local writer's choice comes first: it keeps lists and tables whole."""
    # A proposal's statements are not on the page yet, and an erasure takes whole blocks off it.
    has_gaps = plan.is_full or model.proposal_id or model.stale_cause == model.StaleCause.EVIDENCE_ERASED
    since = 0 if has_gaps else model.seen or 0
    chosen = [each for draft in write(brief) if not is_heading(draft.text) for each in draft.statements]
    bearing = [each for each in brief.statements if each.relevance >= BEARS_ON]
    returning = [each for each in brief.statements if each.memory.pk in orphans and not plan.is_full]
    unsaid = {
        each.memory.text: each
        for each in (*returning, *chosen, *bearing)
        if each.memory.pk not in on_page | brief.withheld
        and (each.memory.changed > since or each.memory.pk in orphans)
    }
    return list(unsaid.values())[: len(returning) + OFFERED[trigger_of(model).budget or "mid"]]
