"""Apply an engine's edits to a page. A block that no edit names stays as it is, byte for byte."""

from collections import defaultdict
from dataclasses import replace

from knowledge.pages.revisions import NewBlock
from knowledge.refresh.engines.contract import Edit
from knowledge.statements import Statement
from memory.text.rendering import is_heading


def reason_to_skip(edit: Edit, page: list[NewBlock], accepted: list[Edit]) -> str:
    """Why an edit cannot be made, whichever engine asks for it; blank if it can."""
    target = next((block for block in page if block.public_id == edit.block), None)
    if target is None and (edit.block or edit.op != "add"):
        return "it names no block of the page"
    if target and edit.op != "add":
        if target.is_pinned:
            return "the block is pinned"
        if any(other.op != "add" and other.block == edit.block for other in accepted):
            return "the block was already edited"
    if edit.op != "remove" and not edit.text.strip():
        return "it has no text"
    if edit.op != "remove" and not (edit.statements or edit.rules or is_heading(edit.text)):
        return "it cites nothing"
    return ""


def apply_edits(edits: list[Edit], page: list[NewBlock], before: list[NewBlock]) -> list[NewBlock]:
    """Make the edits to `page`. A text that only moves keeps the id that it had in `before`, as published."""
    changes = {edit.block: edit for edit in edits if edit.op != "add"}
    kept_ids = {block.public_id for block in page} - {
        key for key, edit in changes.items() if edit.op == "remove"
    }
    removed_by_text = {block.text: block for block in before if block.public_id not in kept_ids}
    added = defaultdict(list)
    for edit in edits:
        if edit.op == "add":
            added[edit.block].append(_edited(removed_by_text.pop(edit.text, NewBlock("")), edit))
    blocks = added[""]
    for block in page:
        if block.public_id in kept_ids:
            blocks.append(_edited(block, changes[block.public_id]) if block.public_id in changes else block)
        blocks += added[block.public_id]
    return blocks


def citations_of(statements: list[Statement]) -> list[tuple[int, int | None]]:
    """The key of each fact behind these statements, with that of the belief through which it is cited."""
    pairs = (
        (fact.pk, None if statement.memory.is_fact else statement.key)
        for statement in statements
        for fact in statement.own_facts
    )
    return list(dict.fromkeys(pairs))


def with_current_citations(block: NewBlock, statements: list[Statement]) -> NewBlock:
    """The same text, with the evidence that stands behind it now."""
    cites = citations_of(statements)
    return block if is_heading(block.text) or set(cites) == set(block.cites) else replace(block, cites=cites)


def _edited(block: NewBlock, edit: Edit) -> NewBlock:
    return replace(block, text=edit.text, cites=citations_of(edit.statements))
