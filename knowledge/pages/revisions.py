"""Store and read a mental model's revisions."""

import difflib
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from django.db.models import Max, Prefetch, QuerySet, prefetch_related_objects
from django.utils import timezone

from banks.lock import needs_lock
from knowledge.models import Block, Citation, MentalModel, Review, Revision
from knowledge.pages.events import emit_page_changed, open_review
from knowledge.refresh.triggers import emptied_by_tags
from memory.secrets.masking import mask
from memory.text.rendering import escape, heading_level, is_heading

NOTHING_KNOWN = "Nothing is known about this yet."
DOCUMENT_RETIRED = "The document that this page showed has been retired."
SEE_ALSO = "See also"  # heads a list of links, which cites what it leads to but does not say it
BLANK_LINE = "\n\n"


@dataclass(frozen=True)
class NewBlock:
    """A block as a plain value, to build a revision from."""

    text: str
    cites: list[tuple[int, int | None]] = field(default_factory=list)  # the keys of a fact and of its belief
    public_id: str = field(default_factory=lambda: f"b-{uuid.uuid4().hex[:12]}")
    author: str = ""
    is_pinned: bool = False
    gap: str = ""
    erased_tags: list[list[str]] = field(default_factory=list)

    @classmethod
    def of(cls, block: Block) -> "NewBlock":
        cites = [(citation.fact_id, citation.belief_id) for citation in block.citations.all()]
        return cls(
            block.text, cites, block.public_id, block.author, block.is_pinned, block.gap, block.erased_tags
        )

    @property
    def memory_keys(self) -> set[int]:
        """The keys of the memories that it states: each cited belief, or else the fact itself."""
        return {belief or fact for fact, belief in self.cites}


def blocks_of(revision: Revision | None) -> list[NewBlock]:
    """A revision's blocks as values that can be changed and published again."""
    return [NewBlock.of(block) for block in _load_blocks(revision, "citations")]


def cited_blocks(revision: Revision | None) -> list[Block]:
    """A revision's blocks, with their facts and sources loaded."""
    return _load_blocks(revision, with_sources("citations"))


def with_sources(citations: str) -> Prefetch:
    """Prefetch the citations at this lookup path, with their facts and documents."""
    rows = Citation.objects.select_related("fact__chunk__part__document").defer("fact__embedding")
    return Prefetch(citations, rows)


def _load_blocks(revision: Revision | None, citations: str | Prefetch) -> list[Block]:
    """A revision's blocks with their citations. What is already prefetched is not read again."""
    blocks = list(revision.blocks.all()) if revision else []
    prefetch_related_objects(blocks, citations)
    return blocks


def facts_stated(blocks: Iterable[NewBlock]) -> set[int]:
    """The keys of the facts that these blocks cite, headings aside."""
    return {fact for block in blocks if not is_heading(block.text) for fact, _ in block.cites}


def body_of(blocks: Sequence[Block | NewBlock]) -> str:
    """Join blocks into Markdown."""
    return "".join(
        block.text + (block.gap or BLANK_LINE * (position < len(blocks)))
        for position, block in enumerate(blocks, 1)
    )


def content_of(model: MentalModel) -> str:
    """The text that a reader gets. It is blank before the first build, and after a clearing."""
    if (body := body_of(model.blocks())) or not model.revision or model.seen is None:
        return body
    if model.has_lost_document:
        return DOCUMENT_RETIRED
    return f"{NOTHING_KNOWN} {escape(emptied_by_tags(model))}".strip()


def diff_of(before: str, after: str) -> str:
    return "\n".join(
        difflib.unified_diff(before.splitlines(), after.splitlines(), "before", "after", n=2, lineterm="")
    )


def tidy_blocks(blocks: list[NewBlock], before: list[NewBlock]) -> list[NewBlock]:
    """Drop unpinned headings with nothing beneath them, and reset the gap wherever a block's next changed."""
    kept: list[NewBlock] = []
    for block in reversed(blocks):
        level = heading_level(block.text)
        has_empty_section = level and (not kept or 0 < heading_level(kept[-1].text) <= level)
        if block.is_pinned or not has_empty_section:
            kept.append(block)
    kept.reverse()
    old_next, new_next = _next_ids(before), _next_ids(kept)
    return [
        block if old_next.get(block.public_id) == new_next[block.public_id] else replace(block, gap="")
        for block in kept
    ]


def _next_ids(blocks: list[NewBlock]) -> dict[str, str]:
    ids = [block.public_id for block in blocks]
    return dict(zip_longest(ids, ids[1:], fillvalue=""))


def open_reviews(model: MentalModel) -> QuerySet[Review]:
    return Review.objects.filter(model=model, outcome="")


@needs_lock
def close_reviews(reviews: QuerySet[Review], outcome: str, by: str = "") -> None:
    reviews.update(outcome=outcome, settled_by=by, settled_at=timezone.now())


@needs_lock
def publish(model: MentalModel, blocks: list[NewBlock], cause: str, author: str = "") -> Revision:
    """Make these blocks the current revision, and close the reviews that this overtakes."""
    before = {block.public_id: (block.text, block.is_pinned) for block in model.blocks()}
    unchanged = [
        block.public_id for block in blocks if before.get(block.public_id) == (block.text, block.is_pinned)
    ]
    close_reviews(open_reviews(model).filter(block_id__in=before.keys() - unchanged), "overtaken", author)
    model.revision = _store(Revision(model=model, base=model.revision, cause=cause, author=author), blocks)
    model.save(update_fields=["revision"])
    emit_page_changed(model)
    return model.revision


@needs_lock
def propose(
    model: MentalModel, blocks: list[NewBlock], base: Revision | None, cause: str, author: str = ""
) -> Review:
    """Store these blocks as a proposed revision, and open its review."""
    revision = Revision(model=model, base=base, cause=cause, author=author, status=Revision.Status.PROPOSED)
    return open_review(
        Review(kind=Review.Kind.PROPOSAL, model=model, revision=_store(revision, blocks), author=author)
    )


def _store(revision: Revision, blocks: list[NewBlock]) -> Revision:
    bank = revision.bank = revision.model.bank
    # Only what is published is numbered, so that a page's history has no holes.
    if revision.status == Revision.Status.PUBLISHED:
        revision.number = (revision.model.revisions.aggregate(last=Max("number"))["last"] or 0) + 1
    if revision.author:  # the machine writes from what is masked already
        revision.cause, *texts = mask(bank, [revision.cause, *(block.text for block in blocks)])
        blocks = [replace(block, text=text) for block, text in zip(blocks, texts, strict=True)]
    revision.save()
    rows = Block.objects.bulk_create(
        Block(
            bank=bank,
            revision=revision,
            public_id=block.public_id,
            position=position,
            text=block.text,
            gap=block.gap,
            author=block.author,
            is_pinned=block.is_pinned,
            erased_tags=block.erased_tags,
        )
        for position, block in enumerate(blocks)
    )
    Citation.objects.bulk_create(
        Citation(bank=bank, block=row, fact_id=fact, belief_id=belief)
        for row, block in zip(rows, blocks, strict=True)
        for fact, belief in block.cites
    )
    return revision
