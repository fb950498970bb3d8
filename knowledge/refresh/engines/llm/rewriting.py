"""Have an LLM edit a page: choose what it reads, and keep only the edits that pass the checks."""

from dataclasses import replace

from knowledge.models import MentalModel
from knowledge.pages.revisions import NewBlock
from knowledge.refresh.engines import edits
from knowledge.refresh.engines.contract import CurrentBlock, Outcome, Plan, WritingTask
from knowledge.refresh.engines.llm import checks
from knowledge.refresh.engines.llm import write as llm_write
from knowledge.refresh.engines.local.write import write
from knowledge.refresh.triggers import trigger_of
from knowledge.statements import MIN_PAGE_RELEVANCE, Statement
from memory.inference import count_tokens
from memory.text.rendering import is_heading

MAX_STATEMENTS_BY_BUDGET = {"low": 20, "mid": 50, "high": 120}  # new statements that an LLM reads, by budget


def edit_page(model: MentalModel, plan: Plan, brief: WritingTask) -> list[NewBlock]:
    """Blocks that have lost their footing go first, unread. What stands of them is offered again."""
    pairs = list(zip(plan.before, brief.page, strict=True))
    kept = [
        (block, current)
        for block, current in pairs
        if block.is_pinned or _is_still_supported(model, plan, block, current)
    ]
    page = [
        block if block.is_pinned else edits.with_current_citations(block, current.statements)
        for block, current in kept
    ]
    on_page = {
        statement.memory.pk
        for _, current in kept
        if not is_heading(current.text)
        for statement in current.statements
    }
    orphans = {statement.memory.pk for _, current in pairs for statement in current.statements} - on_page
    offered = _statements_to_offer(model, plan, brief, on_page, orphans)
    brief = replace(brief, statements=offered, page=[current for _, current in kept])
    room = model.max_tokens - sum(count_tokens(block.text) for block in page)
    for edit in llm_write.ask_for_edits(model.bank, brief) if offered else []:
        pieces, applied = checks.split_edit(edit, brief), plan.edits.applied
        growth = count_tokens(edit.text) - sum(
            count_tokens(block.text) for block in page if edit.op != "add" and block.public_id == edit.block
        )
        faults = [
            *(edits.reason_to_skip(piece, page, applied) for piece in pieces),
            "the page is full" * (growth > room),
        ]
        fault = next(filter(None, faults), "") or checks.reason_to_distrust(pieces, brief, applied)
        plan.edits.take(pieces, fault)
        room -= 0 if fault else growth
    if all(is_heading(edit.text) for edit in plan.edits.applied):
        if any(statement.memory.pk in orphans and not statement.memory.valid_until for statement in offered):
            plan.outcome = Outcome.EMPTY
        elif plan.edits.skipped:
            plan.outcome = Outcome.NOT_APPLIED
    return edits.apply_edits(plan.edits.applied, page, plan.before)


def _is_still_supported(model: MentalModel, plan: Plan, block: NewBlock, standing: CurrentBlock) -> bool:
    if plan.is_full or is_heading(block.text):
        return not plan.is_full
    if len(standing.statements) < len({belief or fact for fact, belief in block.cites}) or not block.cites:
        return False
    changed = [
        statement.memory for statement in standing.statements if statement.memory.changed > (model.seen or 0)
    ]
    if any(memory.valid_until for memory in changed):
        return False
    return not (changed and checks.reason_unsupported(block.text, standing.statements, model.question))


def _statements_to_offer(
    model: MentalModel, plan: Plan, brief: WritingTask, on_page: set[int], orphans: set[int]
) -> list[Statement]:
    """What is new to the page. The local writer's choice comes first: it keeps lists and tables whole."""
    # A proposal's statements are not on the page yet, and an erasure takes whole blocks off it.
    has_gaps = plan.is_full or model.proposal_id or model.stale_cause == model.StaleCause.EVIDENCE_ERASED
    since = 0 if has_gaps else model.seen or 0
    chosen = [
        statement for draft in write(brief) if not is_heading(draft.text) for statement in draft.statements
    ]
    bearing = [statement for statement in brief.statements if statement.relevance >= MIN_PAGE_RELEVANCE]
    returning = [
        statement for statement in brief.statements if statement.memory.pk in orphans and not plan.is_full
    ]
    unsaid = {
        statement.memory.text: statement
        for statement in (*returning, *chosen, *bearing)
        if statement.memory.pk not in on_page | brief.withheld
        and (statement.memory.changed > since or statement.memory.pk in orphans)
    }
    return list(unsaid.values())[
        : len(returning) + MAX_STATEMENTS_BY_BUDGET[trigger_of(model).budget or "mid"]
    ]
