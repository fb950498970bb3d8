"""Check an LLM's edits against their evidence: nothing invented, nothing twice, nothing quietly lost."""

import re
from dataclasses import replace

import numpy as np

from knowledge.pages.splitting import split_blocks
from knowledge.refresh.engines.contract import Edit, WritingTask
from knowledge.statements import Statement
from memory.text.layout import Layout
from memory.text.rendering import is_heading
from memory.text.terms import terms_of
from memory.text.times import spoken_day

MIN_CITED_SHARE = 0.3  # of a statement's terms, in a text that cites it
MIN_UNCITED_SHARE = 0.75  # the same, in a text that forgot to
MIN_GROUNDED_SHARE = 0.6  # the share of a text's terms that must come from its evidence
MIN_REPEATED_SHARE = 0.9
MIN_REPLACEMENT_COSINE = 0.6  # the cosine from which a new statement may take an old one's place
# A name within a sentence or cell, or anything with a digit, a dot or a slash inside it.
NAME_OR_NUMBER = re.compile(r"(?<=[\w,;] )[A-Z][\w-]*|\S*\d\S*|\w+(?:[./@]\w+)+")
NUMBERING = re.compile(r"^\s*\d+[.)] ", re.MULTILINE)
NEGATION = re.compile(r"\b(?:no|not|never|nothing|none|cannot|without|unknown)\b|n['’]t\b", re.IGNORECASE)


def split_edit(edit: Edit, task: WritingTask) -> list[Edit]:
    """One edit for each block in its text, each citing the statements that it really uses."""
    if edit.op == "remove" or not edit.text:
        return [edit]
    claimed = [*(_cited_by_target(edit, task) if edit.op == "replace" else []), *edit.statements]
    texts = [(text, set(terms_of(text))) for text, _ in split_blocks(edit.text)]
    # Of several blocks, a statement belongs to those that have the most of it.
    floors = [
        max(MIN_CITED_SHARE, *(MIN_UNCITED_SHARE * _share_used(statement, terms) for _, terms in texts))
        for statement in claimed
    ]
    pieces: list[Edit] = []
    for text, terms in texts:
        if is_heading(text):  # it cites what it took words from, so that erasure finds it
            own = terms - set(terms_of(task.question))
            known = [*task.statements, *(statement for block in task.page for statement in block.statements)]
            used = [statement for statement in known if own & set(terms_of(statement.memory.text))]
        else:
            used = [
                statement
                for statement, floor in zip(claimed, floors, strict=True)
                if _share_used(statement, terms) >= floor
            ]
            used += [
                statement
                for statement in task.statements
                if statement not in used and _share_used(statement, terms) >= MIN_UNCITED_SHARE
            ]
        pieces.append(replace(edit, op="add" if pieces else edit.op, text=text, statements=used))
    return pieces


def reason_to_distrust(pieces: list[Edit], task: WritingTask, accepted: list[Edit]) -> str:
    """Why the pieces of one edit are not to be trusted; blank if they are."""
    first = pieces[0]
    if first.cites_unseen:
        return "it cites a statement that it was not shown"
    if first.op != "add" and _loses_evidence(pieces, task, accepted):
        return "it drops what still stands"
    others = [*_unedited_texts(task, [*accepted, first]), *(edit.text for edit in accepted)]
    for piece in pieces if first.op != "remove" else []:
        if reason := reason_unsupported(piece.text, piece.statements, task.question):
            return reason
        if _repeats(piece.text, others):
            return "the page already says it"
    return ""


def reason_unsupported(text: str, statements: list[Statement], question: str) -> str:
    """Why these statements do not support a text; blank if they do."""
    memories = [statement.memory for statement in statements]
    times = [time for memory in memories for time in (memory.mentioned_at, memory.valid_until) if time]
    days = [f"{spoken_day(time)} {time:%Y-%m-%d}" for time in times]
    source = " ".join([*(Layout.of(memory).text for memory in memories), *days])
    known, words = set(terms_of(f"{source} {question}")), NUMBERING.sub("", text)
    if is_heading(text):  # capitals mean nothing in a title
        words = words.lower()
    if set(terms_of(" ".join(NAME_OR_NUMBER.findall(words)))) - known:
        return "it has a name or a number that its evidence lacks"
    if is_heading(text):
        return ""
    terms = terms_of(words)
    if sum(term in known for term in terms) < MIN_GROUNDED_SHARE * len(terms):
        return "its evidence does not say it"
    denials = [
        bool(NEGATION.search(Layout.of(memory).statement)) for memory in memories if not memory.valid_until
    ]
    if len(denials) == len(memories) and bool(NEGATION.search(text)) not in denials:
        return "it says the opposite of its evidence"
    return ""


def _cited_by_target(edit: Edit, task: WritingTask) -> list[Statement]:
    return [statement for block in task.page if block.id == edit.block for statement in block.statements]


def _share_used(statement: Statement, terms: set[str]) -> float:
    """The share of a statement's terms that are among these."""
    own = set(terms_of(Layout.of(statement.memory).statement))
    return len(own & terms) / max(len(own), 1)


def _loses_evidence(pieces: list[Edit], task: WritingTask, accepted: list[Edit]) -> bool:
    """Whether an edit drops a statement that is not said elsewhere, and that no newer one replaces."""
    first = pieces[0]
    if any(is_heading(block.text) for block in task.page if block.id == first.block):
        return False
    written = [edit for edit in (*pieces, *accepted) if edit.op != "remove"]
    staying = [*(edit.text for edit in written), *_unedited_texts(task, [*accepted, first])]
    texts = [set(terms_of(text)) for text in staying]
    new = [statement for edit in written for statement in edit.statements if statement in task.statements]
    cited = {statement.key for edit in written for statement in edit.statements}
    lost = [
        statement
        for statement in _cited_by_target(first, task)
        if not any(_share_used(statement, terms) >= MIN_UNCITED_SHARE for terms in texts)
        and not (statement.key in cited and Layout.of(statement.memory).kind == "sentence")
    ]
    vectors = [statement.memory.embedding for statement in new]
    return len(lost) > len(new) or not all(
        any(np.dot(old.memory.embedding, vector) >= MIN_REPLACEMENT_COSINE for vector in vectors)
        for old in lost
    )


def _unedited_texts(task: WritingTask, edits: list[Edit]) -> list[str]:
    edited = {edit.block for edit in edits if edit.op != "add"}
    return [block.text for block in task.page if block.id not in edited]


def _repeats(text: str, others: list[str]) -> bool:
    terms = set(terms_of(text))
    alike = (set(terms_of(other)) for other in others if is_heading(other) == is_heading(text))
    names_and_numbers = set(terms_of(" ".join(NAME_OR_NUMBER.findall(text))))
    if is_heading(text):
        return terms in alike
    return any(
        len(terms & other_terms) >= MIN_REPEATED_SHARE * len(terms) and names_and_numbers <= other_terms
        for other_terms in alike
    )
