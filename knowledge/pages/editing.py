"""What a person does to a mental model's text."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from hashlib import sha256
from itertools import pairwise

from rapidfuzz import fuzz, process

from banks.access.actors import current_actor
from banks.errors import Conflict, NotFound, TooLarge
from banks.lock import needs_lock, writing
from knowledge.models import MentalModel, Review, Revision
from knowledge.models.mental_models import Exclusion
from knowledge.pages.origins import OriginFinder, cites_still_used, inherit_citations
from knowledge.pages.revisions import (
    DOCUMENT_RETIRED,
    NOTHING_KNOWN,
    NewBlock,
    blocks_of,
    body_of,
    facts_stated,
    open_reviews,
    propose,
    publish,
    tidy_blocks,
)
from knowledge.pages.splitting import split_blocks
from knowledge.reviews.reopening import reopen_challenges
from memory.text.rendering import is_heading

MAX_BLOCKS = 1000
MIN_EDIT_SIMILARITY = 60  # out of 100: from here, a text is an edit of a block and not a new one

Cites = Sequence[tuple[int, int | None]]  # evidence for a new text, besides that of the blocks it edits


class LateEdit(Conflict):
    """A change that was made on top of a revision that is no longer the current one."""

    plain = "The page changed meanwhile. Read it as it is now, and try again."

    def __init__(self, model: MentalModel, base: int, content: str | None, cites: Cites) -> None:
        super().__init__(
            f"This was based on revision {base}, and the current one is {model.revision_number}."
        )
        self.model, self.base, self.content, self.cites = model, base, content, cites


class KeptAsProposal(Conflict):
    """A late edit whose text waits for a curator."""

    plain = "The page changed while you wrote, so your text is kept under Reviews as a proposal."


def check_base_revision(
    model: MentalModel, base: int | None, content: str | None = None, cites: Cites = ()
) -> None:
    """Raise `LateEdit` if `base`, the revision that the caller edited, is not the current one."""
    if base is not None and base != model.revision_number:
        raise LateEdit(model, base, content, cites)


def check_block_unchanged(
    model: MentalModel, base: int | None, block_id: str, text: str | None, cites: Cites = ()
) -> None:
    """Raise `LateEdit` if this block has changed since revision `base`. Other blocks may have."""
    if base is None:
        return
    base_blocks = blocks_of(model.revisions.filter(number=base).first())
    base_text, current_text = (
        [block.text for block in blocks if block.public_id == block_id]
        for blocks in (base_blocks, blocks_of(model.revision))
    )
    if base_text != current_text:
        edited = [
            replace(block, text=text) if block.public_id == block_id and text else block
            for block in base_blocks
        ]
        raise LateEdit(model, base, (body_of(edited) if base_text else text) if text else None, cites)


@contextmanager
def saving_late_edit_as_proposal() -> Iterator[None]:
    """Store the text of a `LateEdit` as a proposal. Wrap it around the write lock, not inside it."""
    try:
        yield
    except LateEdit as late:
        model, author = late.model, current_actor().name
        with writing(model.bank):
            if late.content is None or not MentalModel.objects.filter(pk=model.pk).exists():
                raise
            base = model.revisions.filter(number=late.base).first()
            blocks = blocks_from_text(late.content, blocks_of(base), late.cites)
            review = propose(model, blocks, base, "a late edit", author)
        raise KeptAsProposal(f"{late} Your text is kept as the proposal {review.public_id}.") from None


def set_content(model: MentalModel, content: str) -> None:
    """Publish a person's whole text. New and changed blocks become theirs; the others stay as they were."""
    blocks = blocks_from_text(content, blocks_of(model.revision))
    publish_edit(model, blocks, "edited" if model.revision else "written")


def propose_content(model: MentalModel, content: str, reason: str) -> Review:
    """Store a person's whole text as a proposal. The same proposal again is the same review."""
    blocks, author = blocks_from_text(content, blocks_of(model.revision)), current_actor().name
    for review in open_reviews(model).filter(kind=Review.Kind.PROPOSAL, author=author):
        if body_of(blocks_of(review.revision)) == body_of(blocks):
            return review
    return propose(model, blocks, model.revision, reason, author)


def change_block(
    model: MentalModel,
    block_id: str,
    text: str | None,
    pinned: bool | None = None,
    cause: str = "edited",
    cites: Cites = (),
) -> None:
    """Rewrite, pin or unpin one block; a blank text removes it. `cites` is more evidence for a new text."""
    before = blocks_of(model.revision)
    old = next((block for block in before if block.public_id == block_id), None)
    if old is None:
        raise NotFound(f"There is no block {block_id!r} in revision {model.revision_number}.")
    pieces = [old]
    if text is not None and text != old.text:
        pieces = [
            _as_persons_block(
                NewBlock(piece, [*cites, *cites_still_used(piece, old)], erased_tags=old.erased_tags)
            )
            for piece, _ in _split_within_limit(text)
        ]
        pieces[:1] = [replace(piece, public_id=block_id, gap=old.gap) for piece in pieces[:1]]
    if pinned is not None:
        pieces = [replace(piece, is_pinned=pinned) for piece in pieces]
    blocks = [kept for block in before for kept in (pieces if block is old else [block])]
    publish_edit(model, tidy_blocks(blocks, before), cause)


def restore(model: MentalModel, number: int, *, exclude_later: bool) -> set[int]:
    """Publish an earlier revision again. Returns the facts that thereby leave the page.

    What the machine took out comes back pinned, or the next refresh would take it out again.
    """
    before = blocks_of(model.revision)
    present = {(block.public_id, block.text) for block in before}
    excluded = set(model.exclusions.values_list("fact", flat=True))
    blocks = [
        block
        if (block.public_id, block.text) in present or facts_stated([block]) <= excluded
        else replace(block, is_pinned=True)
        for block in blocks_of(find_revision(model, number))
    ]
    publish_edit(model, blocks, f"restored revision {number}", chosen_from=before if exclude_later else [])
    return facts_stated(before) - facts_stated(blocks)


def find_revision(model: MentalModel, number: int) -> Revision:
    revision = model.revisions.filter(number=number).first()
    if revision is None:
        raise NotFound(f"{model.name!r} has no revision {number}.")
    return revision


@needs_lock
def publish_edit(
    model: MentalModel, blocks: list[NewBlock], cause: str, chosen_from: list[NewBlock] | None = None
) -> None:
    """Publish a person's version, and exclude what they left out of `chosen_from`: by default, the page."""
    before = blocks_of(model.revision)
    chosen_from = before if chosen_from is None else chosen_from
    stated, headings = facts_stated(blocks), _heading_digests(blocks)
    model.exclusions.filter(fact__in=stated).delete()
    model.exclusions.filter(digest__in=headings).delete()
    exclude_facts(model, facts_stated(chosen_from) - stated)
    # A heading that only went with its section may come back with another.
    kept_ids = {block.public_id for block in blocks}
    above_kept = [block for block, below in pairwise(chosen_from) if below.public_id in kept_ids]
    removed_headings = _heading_digests(above_kept) - headings
    Exclusion.objects.bulk_create(
        Exclusion(bank=model.bank, model=model, digest=digest) for digest in removed_headings
    )
    if blocks == before and model.revision:
        return
    challenges = list(open_reviews(model).filter(kind=Review.Kind.CHALLENGE))
    publish(model, blocks, cause, current_actor().name)
    reopen_challenges(challenges, before, blocks)
    if not hasattr(model, "page"):  # a page is shared with the machine, which goes on adding to it
        model.is_written = any(block.is_pinned and block.author for block in blocks)
        model.save(update_fields=["is_written"])


@needs_lock
def exclude_facts(model: MentalModel, facts: set[int]) -> None:
    """Keep these facts off the page in later refreshes."""
    Exclusion.objects.bulk_create(Exclusion(bank=model.bank, model=model, fact_id=fact) for fact in facts)


def digest_of(text: str) -> str:
    return sha256(text.encode()).hexdigest()


def _heading_digests(blocks: list[NewBlock]) -> set[str]:
    return {digest_of(block.text) for block in blocks if is_heading(block.text)}


def _as_persons_block(block: NewBlock) -> NewBlock:
    return replace(block, author=current_actor().name, is_pinned=True)


def _split_within_limit(content: str) -> list[tuple[str, str]]:
    pieces = split_blocks(content)
    if len(pieces) > MAX_BLOCKS:
        raise TooLarge(f"A text may have at most {MAX_BLOCKS} paragraphs, lists and tables.")
    return pieces


def blocks_from_text(content: str, before: list[NewBlock], cites: Cites = ()) -> list[NewBlock]:
    """Cut an edited text into blocks.

    A reworded block keeps its id, and words keep their citations, so that erasing a source still finds them.
    """
    pieces = [
        piece
        for piece in _split_within_limit(content)
        if before or not piece[0].startswith((NOTHING_KNOWN, DOCUMENT_RETIRED))
    ]
    pieces = _rejoined(pieces, before)
    unmatched = dict(enumerate(before))
    matched: dict[int, NewBlock] = {}
    for similarity in (100, MIN_EDIT_SIMILARITY):
        for position, (text, _) in enumerate(pieces):
            texts = {key: block.text for key, block in unmatched.items()}
            if position not in matched and (match := _most_similar(text, texts, similarity)) is not None:
                old = unmatched.pop(match)
                matched[position] = old if similarity == 100 else _as_persons_block(old)
    intact = {
        block.public_id
        for position, block in matched.items()
        if block.text.split() == pieces[position][0].split()
    }
    finder = OriginFinder(before, intact)
    blocks = []
    for position, (text, gap) in enumerate(pieces):
        block = matched.get(position) or _as_persons_block(NewBlock(text))
        if block.public_id not in intact:
            block = replace(block, text=text, cites=[*cites, *cites_still_used(text, block)])
            block = inherit_citations(block, finder.origins_of(text))
        blocks.append(replace(block, text=text, gap=_gap_to_store(gap, position, pieces)))
    return blocks


def _rejoined(pieces: list[tuple[str, str]], before: list[NewBlock]) -> list[tuple[str, str]]:
    """Join the pieces that together are a block of the page: a passage may hold two paragraphs as one."""
    texts = [block.text.replace("\r", "") for block in before]
    joined, at = [], 0
    while at < len(pieces):
        text, end = "", at
        for last in range(at, len(pieces)):
            text += pieces[last][0].replace("\r", "")
            end = last if text in texts else end
            text += pieces[last][1].replace("\r", "")
            if not any(other.startswith(text) for other in texts):
                break
        whole = "".join(piece + gap for piece, gap in pieces[at:end]) + pieces[end][0]
        joined.append((whole, pieces[end][1]))
        at = end + 1
    return joined


def _most_similar(text: str, others: dict[int, str], min_similarity: int) -> int | None:
    # A browser sends its own line ends, which are no edit.
    match = process.extractOne(
        text,
        others,
        scorer=fuzz.ratio,
        score_cutoff=min_similarity,
        processor=lambda text: text.replace("\r", ""),
    )
    return match[2] if match else None


def _gap_to_store(gap: str, position: int, pieces: list[tuple[str, str]]) -> str:
    """The white space after a block, or nothing if it is the usual blank line."""
    return "" if gap == "\n\n" and position + 1 < len(pieces) else gap
