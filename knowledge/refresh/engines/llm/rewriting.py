"""Have an LLM edit a page: choose what it reads, and keep only the edits that pass the checks."""

from dataclasses import replace

from knowledge.models import MentalModel
from knowledge.pages.revisions import NewBlock
from knowledge.refresh.engines import edits
from knowledge.refresh.engines.contract import CurrentBlock, DraftBlock, Outcome, Plan, WritingTask
from knowledge.refresh.engines.llm import checks
from knowledge.refresh.engines.llm import write as llm_write
from knowledge.refresh.engines.local.write import write_answer
from knowledge.refresh.triggers import trigger_of
from knowledge.statements import Statement
from memory.inference import count_tokens
from memory.text.rendering import is_heading

MAX_STATEMENTS_BY_BUDGET = {"low": 20, "mid": 50, "high": 120}  # new statements that an LLM reads


def edit_page(model: MentalModel, plan: Plan, task: WritingTask) -> list[NewBlock]:
    """Remove blocks whose evidence is gone, then ask the LLM for edits and apply those that pass.

    The statements of a removed block that still hold, `displaced`, are offered to the LLM again.
    """
    kept, page = [], []
    for block, current in zip(plan.before, task.page, strict=True):
        if block.is_pinned or _is_still_supported(model, plan, block, current):
            kept.append(current)
            page.append(block if block.is_pinned else edits.with_current_citations(block, current.statements))
    on_page = {statement.key for statement in _stated_by(kept)}
    displaced = {statement.key for block in task.page for statement in block.statements} - on_page
    offered = _statements_to_offer(model, plan, task, on_page, displaced)
    plan.statements = [*plan.statements, *(new for new in offered if new not in plan.statements)]
    task = replace(task, statements=offered, page=kept)
    room = model.max_tokens - sum(count_tokens(block.text) for block in page)
    for edit in llm_write.ask_for_edits(model.bank, task) if offered else []:
        pieces, applied = checks.split_edit(edit, task), plan.edits.applied
        replaced = [block for block in page if edit.op != "add" and block.public_id == edit.block]
        growth = count_tokens(edit.text) - sum(count_tokens(block.text) for block in replaced)
        reasons = [edits.reason_to_skip(piece, page, applied) for piece in pieces]
        reasons += ["the page is full"] if growth > room else []
        reason = next(filter(None, reasons), "") or checks.reason_to_distrust(pieces, task, applied)
        plan.edits.record(pieces, reason)
        room -= 0 if reason else growth
    if all(is_heading(edit.text) for edit in plan.edits.applied):
        if any(statement.key in displaced and not statement.memory.valid_until for statement in offered):
            plan.outcome = Outcome.EMPTY
        elif plan.edits.skipped:
            plan.outcome = Outcome.NOT_APPLIED
    return edits.apply_edits(plan.edits.applied, page, plan.before)


def _is_still_supported(model: MentalModel, plan: Plan, block: NewBlock, current: CurrentBlock) -> bool:
    if plan.is_full or is_heading(block.text):
        return not plan.is_full
    if len(current.statements) < len(block.memory_keys) or not block.cites:
        return False
    memories = [statement.memory for statement in current.statements]
    changed = [memory for memory in memories if memory.changed > (model.seen or 0)]
    if any(memory.valid_until for memory in changed):
        return False
    return not (changed and checks.reason_unsupported(block.text, current.statements, model.question))


def _statements_to_offer(
    model: MentalModel, plan: Plan, task: WritingTask, on_page: set[int], displaced: set[int]
) -> list[Statement]:
    """The statements that the page lacks. The local writer's choice comes first: it keeps tables whole."""
    # A proposal's statements are not on the page yet, and an erasure takes whole blocks off it.
    has_gaps = plan.is_full or model.proposal_id or model.stale_cause == model.StaleCause.EVIDENCE_ERASED
    since = 0 if has_gaps else model.seen or 0
    relevant = [statement for statement in task.statements if statement.is_relevant]
    returning = [] if plan.is_full else [old for old in task.statements if old.key in displaced]
    known = {statement.key: statement for statement in task.statements}
    chosen = [known.get(statement.key, statement) for statement in _stated_by(write_answer(task)[0])]
    unsaid = {
        statement.memory.text: statement
        for statement in (*returning, *chosen, *relevant)
        if statement.key not in on_page
        and statement.memory.type in task.scope.types
        and not (task.withheld.hides(statement) or task.withheld.is_restated(statement))
        and (statement.memory.changed > since or statement.key in displaced)
    }
    limit = MAX_STATEMENTS_BY_BUDGET[trigger_of(model).budget or "mid"]
    return list(unsaid.values())[: len(returning) + limit]


def _stated_by(blocks: list[CurrentBlock] | list[DraftBlock]) -> list[Statement]:
    return [statement for block in blocks if not is_heading(block.text) for statement in block.statements]
