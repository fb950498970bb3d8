"""Check an LLM's edits against their evidence: nothing invented, nothing twice, nothing quietly lost."""

import re
from dataclasses import replace

import numpy as np

from knowledge.pages.splitting import split_blocks
from knowledge.refresh.engines.contract import Brief, Edit
from knowledge.statements import Statement
from memory.text.layout import Layout
from memory.text.rendering import is_heading
from memory.text.terms import terms_of
from memory.text.times import spoken_day

USED, PLAINLY_USED = 0.3, 0.75  # the share of a statement's terms in a text that cites it, or that forgot to
GROUNDED = 0.6  # the share of a text's terms that must come from its evidence
REPEATED = 0.9
SAME_MATTER = 0.6  # the cosine from which a new statement may take an old one's place
# A name within a sentence or cell, or anything with a digit, a dot or a slash inside it.
PARTICULAR = re.compile(r"(?<=[\w,;] )[A-Z][\w-]*|\S*\d\S*|\w+(?:[./@]\w+)+")
NUMBERING = re.compile(r"^\s*\d+[.)] ", re.MULTILINE)
NEGATION = re.compile(r"\b(?:no|not|never|nothing|none|cannot|without|unknown)\b|n['’]t\b", re.IGNORECASE)


def pieces_of(edit: Edit, brief: Brief) -> list[Edit]:
    """One edit for each block in its text, each citing the statements that it really uses."""
    if edit.op == "remove" or not edit.text:
        return [edit]
    claimed = [*(_standing(edit, brief) if edit.op == "replace" else []), *edit.statements]
    texts = [(text, set(terms_of(text))) for text, _ in split_blocks(edit.text)]
    # Of several blocks, a statement belongs to those that have the most of it.
    floors = [max(USED, *(PLAINLY_USED * _share(each, terms) for _, terms in texts)) for each in claimed]
    pieces: list[Edit] = []
    for text, terms in texts:
        if is_heading(text):  # it cites what it took words from, so that erasure finds it
            own = terms - set(terms_of(brief.question))
            known = [*brief.statements, *(it for block in brief.page for it in block.statements)]
            used = [each for each in known if own & set(terms_of(each.memory.text))]
        else:
            used = [each for each, floor in zip(claimed, floors, strict=True) if _share(each, terms) >= floor]
            used += [it for it in brief.statements if it not in used and _share(it, terms) >= PLAINLY_USED]
        pieces.append(replace(edit, op="add" if pieces else edit.op, text=text, statements=used))
    return pieces


def fault_in(pieces: list[Edit], brief: Brief, accepted: list[Edit]) -> str:
    """Why the pieces of one edit are not to be trusted; blank if they are."""
    first = pieces[0]
    if first.cites_unseen:
        return "it cites a statement that it was not shown"
    if first.op != "add" and _loses_evidence(pieces, brief, accepted):
        return "it drops what still stands"
    edited = {each.block for each in (*accepted, first) if each.op != "add"}
    others = [*(it.text for it in brief.page if it.id not in edited), *(it.text for it in accepted)]
    for piece in pieces if first.op != "remove" else []:
        if fault := unsupported(piece.text, piece.statements, brief.question):
            return fault
        if _repeats(piece.text, others):
            return "the page already says it"
    return ""


def unsupported(text: str, statements: list[Statement], question: str) -> str:
    memories = [each.memory for each in statements]
    times = [time for each in memories for time in (each.mentioned_at, each.valid_until) if time]
    source = " ".join(
        [*(Layout.of(each).text for each in memories), *(f"{spoken_day(it)} {it:%Y-%m-%d}" for it in times)]
    )
    known, words = set(terms_of(f"{source} {question}")), NUMBERING.sub("", text)
    if is_heading(text):  # capitals mean nothing in a title
        words = words.lower()
    if set(terms_of(" ".join(PARTICULAR.findall(words)))) - known:
        return "it has a name or a number that its evidence lacks"
    if is_heading(text):
        return ""
    terms = terms_of(words)
    if sum(term in known for term in terms) < GROUNDED * len(terms):
        return "its evidence does not say it"
    denials = [bool(NEGATION.search(Layout.of(each).statement)) for each in memories if not each.valid_until]
    if len(denials) == len(memories) and bool(NEGATION.search(text)) not in denials:
        return "it says the opposite of its evidence"
    return ""


def _standing(edit: Edit, brief: Brief) -> list[Statement]:
    return [each for block in brief.page if block.id == edit.block for each in block.statements]


def _share(statement: Statement, terms: set[str]) -> float:
    own = set(terms_of(Layout.of(statement.memory).statement))
    return len(own & terms) / max(len(own), 1)


def _loses_evidence(pieces: list[Edit], brief: Brief, accepted: list[Edit]) -> bool:
    """A statement may go only if it is said elsewhere, or a newer one on its matter takes its place."""
    first = pieces[0]
    if any(is_heading(block.text) for block in brief.page if block.id == first.block):
        return False
    edited = {each.block for each in (*accepted, first) if each.op != "add"}
    written = [each for each in (*pieces, *accepted) if each.op != "remove"]
    staying = [*(each.text for each in written), *(each.text for each in brief.page if each.id not in edited)]
    texts = [set(terms_of(each)) for each in staying]
    new = [each for edit in written for each in edit.statements if each in brief.statements]
    cited = {each.memory.pk for edit in written for each in edit.statements}
    lost = [
        each
        for each in _standing(first, brief)
        if not any(_share(each, terms) >= PLAINLY_USED for terms in texts)
        and not (each.memory.pk in cited and Layout.of(each.memory).kind == "sentence")
    ]
    return len(lost) > len(new) or not all(
        any(np.dot(old.memory.embedding, each.memory.embedding) >= SAME_MATTER for each in new)
        for old in lost
    )


def _repeats(text: str, others: list[str]) -> bool:
    terms = set(terms_of(text))
    alike = (set(terms_of(each)) for each in others if is_heading(each) == is_heading(text))
    particulars = set(terms_of(" ".join(PARTICULAR.findall(text))))
    if is_heading(text):
        return terms in alike
    return any(len(terms & each) >= REPEATED * len(terms) and particulars <= each for each in alike)
