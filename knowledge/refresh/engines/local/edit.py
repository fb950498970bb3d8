"""Edit a page: write it afresh, and ask only for what differs."""

from difflib import SequenceMatcher

from knowledge.models import MentalModel
from knowledge.pages.revisions import NewBlock
from knowledge.refresh.engines.contract import CurrentBlock, DraftBlock, Edit, Plan, WritingTask
from knowledge.refresh.engines.edits import apply_edits, reason_to_skip
from knowledge.refresh.engines.local.write import write
from memory.text.rendering import is_heading


def edit_page(_model: MentalModel, plan: Plan, task: WritingTask) -> list[NewBlock]:
    for edit in _edits_for(task):
        plan.edits.record([edit], reason_to_skip(edit, plan.before, plan.edits.applied))
    return apply_edits(plan.edits.applied, plan.before, plan.before)


def _edits_for(task: WritingTask) -> list[Edit]:
    """Write the page afresh, and compare it with the present one to get the edits."""
    drafts = write(task)
    placed = {draft.pinned_id for draft in drafts}
    olds = [block for block in task.page if not block.is_pinned or block.id in placed]
    old_texts = [block.id if block.is_pinned else block.text for block in olds]
    matcher = SequenceMatcher(None, old_texts, [draft.pinned_id or draft.text for draft in drafts], False)
    edits: list[Edit] = []
    anchor = ""
    for _, start, end, first, last in matcher.get_opcodes():
        unmatched = olds[start:end]
        run: list[DraftBlock] = []
        for draft in drafts[first:last]:
            position = next((at for at, old in enumerate(unmatched) if _is_same_block(draft, old)), None)
            if position is None:
                run += [draft] if draft.text else []
                continue
            edits += _additions(run, anchor, task.page, placed)
            edits += [Edit("remove", block.id) for block in unmatched[:position] if not block.is_pinned]
            old, unmatched, run = unmatched[position], unmatched[position + 1 :], []
            if not old.is_pinned:  # the same text is replaced too: its evidence may have changed
                edits.append(Edit("replace", old.id, draft.text, draft.statements))
            anchor = old.id
        edits += _additions(run, anchor, task.page, placed)
        edits += [Edit("remove", block.id) for block in unmatched if not block.is_pinned]
    return edits


def _is_same_block(draft: DraftBlock, old: CurrentBlock) -> bool:
    """Whether a draft is this block again, perhaps with a row more or less."""
    if draft.pinned_id or old.is_pinned:
        return draft.pinned_id == old.id
    if draft.text == old.text or is_heading(draft.text) or is_heading(old.text):
        return draft.text == old.text
    return any(fact.pk in old.facts for statement in draft.statements for fact in statement.own_facts)


def _additions(run: list[DraftBlock], anchor: str, page: list[CurrentBlock], placed: set[str]) -> list[Edit]:
    """Edits that add these blocks: below what a person wrote at `anchor`, but not into their section."""
    ids = ["", *(block.id for block in page)]
    may_pass_heading = not anchor or any(is_heading(draft.text) for draft in run[:1])
    for block in page[ids.index(anchor) :]:
        if not block.is_pinned or block.id in placed or (is_heading(block.text) and not may_pass_heading):
            break
        anchor = block.id
    return [Edit("add", anchor, draft.text, draft.statements) for draft in run]
