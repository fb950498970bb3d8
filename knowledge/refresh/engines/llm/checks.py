"""Check an LLM's edits: first their structure, then their support, then what they drop and the room left."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from knowledge.models import MentalModel
from knowledge.pages.splitting import split_blocks
from knowledge.refresh.engines.contract import Edit
from knowledge.refresh.engines.edits import reason_to_skip
from knowledge.refresh.engines.llm.draft import PageDraft
from knowledge.refresh.engines.llm.write import Proposal, Writer
from knowledge.statements import Statement
from knowledge.statements.describing import as_sources
from memory import support
from memory.inference import count_tokens
from memory.text.layout import Layout
from memory.text.rendering import is_heading
from memory.text.terms import terms_of

# Of the most that any of an edit's blocks takes from a statement: with less, a block does not cite it.
MIN_CITING_SHARE = 0.75


@dataclass
class CheckedEdit:
    """One edit as the LLM gave it. Its pieces, one for each block in its text, pass or fail together."""

    edit: Edit
    pieces: list[Edit]
    reason: str = ""  # why it is refused


def check_edits(writer: Writer, proposal: Proposal, *, is_last_try: bool) -> list[CheckedEdit]:
    draft = writer.draft
    checked: list[CheckedEdit] = []
    for edit in proposal.edits:
        pieces = _split(edit, writer)
        checked.append(CheckedEdit(edit, pieces, _structural_fault(pieces, draft, _pieces(checked))))
    _check_support(writer.model, checked, is_last_try)
    _check_losses(writer, checked, proposal.left_out)
    _check_room(draft, checked)
    return checked


def claim_of(
    model: MentalModel, text: str, statements: list[Statement], rules: Sequence[str] = ()
) -> support.Claim:
    """A block as the judge of support reads it. One that joins statements may tell of a pattern."""
    if len(statements) == 1 and statements[0].memory.is_current and statements[0].memory.text == text:
        return support.Claim(text, [text])
    sources = [f"Question: {model.question}"]
    sources += [source for each in statements for source in as_sources(each.memory, each.own_facts)]
    sources += [f"The page must keep this rule, and may give its words: {rule}" for rule in rules]
    is_pattern = len(statements) > 1 or any(each.memory.is_pattern for each in statements)
    return support.Claim(text, list(dict.fromkeys(sources)), is_pattern=is_pattern)


def _passing(checked: list[CheckedEdit]) -> list[CheckedEdit]:
    return [each for each in checked if not each.reason]


def _pieces(checked: list[CheckedEdit]) -> list[Edit]:
    return [piece for each in _passing(checked) for piece in each.pieces]


def _split(edit: Edit, writer: Writer) -> list[Edit]:
    """One edit for each block in its text, each citing those of the edit's statements that may be its own."""
    texts = [text for text, _ in split_blocks(edit.text)]
    if edit.op == "remove" or not texts:
        return [edit]
    prose = {text: set(terms_of(text)) for text in texts if not is_heading(text)}
    cited: dict[str, list[Statement]] = {text: [] for text in prose}
    for statement in edit.statements:
        own = set(terms_of(Layout.of(statement.memory).statement))
        most = max((len(own & terms) for terms in prose.values()), default=0)
        for text in (text for text, terms in prose.items() if len(own & terms) >= MIN_CITING_SHARE * most):
            cited[text].append(statement)
    return [
        replace(
            edit,
            op="add" if position else edit.op,
            text=text,
            statements=(cited[text] or edit.statements) if text in prose else _naming(text, edit, writer),
        )
        for position, text in enumerate(texts)
    ]


def _naming(heading: str, edit: Edit, writer: Writer) -> list[Statement]:
    """What a heading may have taken its words from. It cites those, so that erasure finds it."""
    own = set(terms_of(heading)) - set(terms_of(f"{writer.model.name} {writer.model.question}"))
    shown = (writer.draft.statements[key] for key in writer.ids)
    return [
        each
        for each in shown
        if (heading == edit.text and each in edit.statements)
        or own.intersection(terms_of(" ".join(as_sources(each.memory, each.own_facts))))
    ]


def _structural_fault(pieces: list[Edit], draft: PageDraft, accepted: list[Edit]) -> str:
    if pieces[0].cites_unseen:
        return "it cites a statement that it was not shown"
    return next(filter(None, (reason_to_skip(piece, draft.blocks, accepted) for piece in pieces)), "")


def _check_support(model: MentalModel, checked: list[CheckedEdit], is_last_try: bool) -> None:
    written = [
        (each, piece)
        for each in _passing(checked)
        for piece in each.pieces
        if piece.op != "remove" and not is_heading(piece.text)
    ]
    claims = [claim_of(model, piece.text, piece.statements, piece.rules) for _, piece in written]
    verdicts = support.judge(model.bank, claims, is_last_try=is_last_try)
    for (each, _), verdict in zip(written, verdicts, strict=True):
        if not verdict.is_supported:
            each.reason = f"{each.reason} {verdict.reason}".strip()


def _check_losses(writer: Writer, checked: list[CheckedEdit], left_out: set[int]) -> None:
    """Refuse an edit that repeats a block, or that drops a statement which still holds without naming it."""
    draft, pieces = writer.draft, _pieces(checked)
    edited = {piece.block for piece in pieces if piece.op != "add"}
    staying = [block for block in draft.prose if block.public_id not in edited]
    written = [piece for piece in pieces if piece.op != "remove" and not is_heading(piece.text)]
    kept = left_out | {key for block in staying for key in block.memory_keys}
    kept |= {each.key for piece in written for each in piece.statements}
    targets, texts = {block.public_id: block for block in draft.prose}, {block.text for block in staying}
    for each in _passing(checked):
        target = targets.get(each.edit.block) if each.edit.op != "add" else None
        cited = draft.cited_by(target) if target else []
        own = {piece.text for piece in each.pieces if piece in written}
        if lost := [writer.id_of(old) for old in cited if old.key not in kept and old.memory.is_current]:
            each.reason = f"it drops what still stands: {', '.join(lost)}"
        elif own & texts:
            each.reason = "the page already says it"
        else:
            texts |= own


def _check_room(draft: PageDraft, checked: list[CheckedEdit]) -> None:
    sizes = {block.public_id: count_tokens(block.text) for block in draft.standing}

    def growth(each: CheckedEdit) -> int:
        edit = each.edit
        added = 0 if edit.op == "remove" else count_tokens(edit.text)
        return added - (0 if edit.op == "add" else sizes.get(edit.block, 0))

    room = draft.room
    for each in sorted(_passing(checked), key=lambda each: growth(each) > 0):  # what makes room goes first
        if growth(each) > max(room, 0):
            each.reason = "the page is full"
        else:
            room -= growth(each)
