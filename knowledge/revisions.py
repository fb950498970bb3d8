"""Store and read a mental model's revisions."""

import uuid
from dataclasses import dataclass, field

from django.db.models import Max, Prefetch

from knowledge.models import Block, Citation, MentalModel, Revision

NOTHING_KNOWN = "Nothing is known about this yet."


@dataclass(frozen=True)
class NewBlock:
    text: str
    cites: list[tuple[int, int | None]] = field(default_factory=list)  # the keys of a fact and of its belief
    public_id: str = field(default_factory=lambda: f"b-{uuid.uuid4().hex[:12]}")
    author: str = ""
    is_pinned: bool = False

    @classmethod
    def of(cls, block: Block) -> "NewBlock":
        cites = [(each.fact_id, each.belief_id) for each in block.citations.all()]
        return cls(block.text, cites, block.public_id, block.author, block.is_pinned)


def cited_blocks(revision: Revision | None) -> list[Block]:
    """A revision's blocks, with their facts and sources loaded."""
    if revision is None:
        return []
    citations = Citation.objects.select_related("fact__chunk__part__document").defer("fact__embedding")
    return list(revision.blocks.prefetch_related(Prefetch("citations", citations)))


def body_of(blocks: list[Block]) -> str:
    return "\n\n".join(block.text for block in blocks)


def publish(model: MentalModel, blocks: list[NewBlock], cause: str, author: str = "") -> Revision:
    """Call with the bank's write lock held."""
    number = (model.revisions.aggregate(last=Max("number"))["last"] or 0) + 1
    revision = Revision.objects.create(
        bank=model.bank, model=model, number=number, cause=cause, author=author
    )
    rows = Block.objects.bulk_create(
        Block(
            bank=model.bank,
            revision=revision,
            public_id=block.public_id,
            position=position,
            text=block.text,
            author=block.author,
            is_pinned=block.is_pinned,
        )
        for position, block in enumerate(blocks)
    )
    Citation.objects.bulk_create(
        Citation(bank=model.bank, block=row, fact_id=fact, belief_id=belief)
        for row, block in zip(rows, blocks, strict=True)
        for fact, belief in block.cites
    )
    model.revision = revision
    model.save(update_fields=["revision"])
    return revision
