"""Hold new facts against pinned blocks. Contrary evidence raises a challenge; it never overwrites."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from banks import llm
from banks.banks import writing
from knowledge.models import MentalModel, Review
from knowledge.pages.events import open_review
from knowledge.pages.restatements import with_restatements
from knowledge.pages.revisions import NewBlock, blocks_of, facts_stated
from knowledge.refresh.engines.llm.write import contradicted
from knowledge.refresh.triggers import scope_of
from memory import index
from memory.inference import embed, parse
from memory.models import Fact, Memory
from memory.text.contradictions import contradicts
from memory.text.layout import Layout
from memory.text.rendering import escape, is_heading, table_row
from memory.text.segments import cells_of, plain_text

NEAR = 0.45  # the cosine below which a fact is about something else
NEAREST = 5  # facts held against each claim
PAIRS_AT_ONCE = 20
LINE = re.compile(r"^[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(\S(?:.*\S)?)", re.MULTILINE)
WRAPPED = re.compile(r"(?<=[^\s|])\r?\n(?![ \t]*(?:[-*+>|]|\d+[.)]|\r?\n))")


@dataclass(frozen=True)
class Claim:
    """A sentence, item or row of a block."""

    block: NewBlock
    start: int
    end: int
    layout: Layout


@dataclass(frozen=True)
class Dispute:
    claim: Claim
    memory: Memory

    @property
    def suggestion(self) -> str:
        """The block, with the new words in place of those that they contradict."""
        claim, new = self.claim, Layout.of(self.memory)
        words = escape(new.statement)
        if claim.layout.kind == "row":
            is_alike = len(new.cells) == len(claim.layout.cells)
            words = table_row(new.cells if is_alike else [claim.layout.cells[0], new.statement])
        return claim.block.text[: claim.start] + words + claim.block.text[claim.end :]


def vet(model: MentalModel, now: int) -> bool:
    """Open a challenge for each new fact against a pinned block. False if an edit came in between."""
    pinned = [each for each in blocks_of(model.revision) if each.is_pinned]
    new = Fact.objects.valid().filter(
        scope_of(model).tags(),
        bank=model.bank,
        changed__gt=model.vetted,
        valid_until=None,
        is_overruled=False,
        is_lasting=True,
    )
    found = []
    if new.exists():
        excluded = model.exclusions.exclude(fact=None).values_list("fact", flat=True)
        new = new.exclude(pk__in=with_restatements({*facts_stated(pinned), *excluded}))
        claims, vectors = claims_of(pinned)
        keys = {key for vector in vectors for key in index.nearest(new, vector, NEAREST, exact=True)}
        found = _upheld(model, list(filter(_is_newer, _near(claims, vectors, list(new.filter(pk__in=keys))))))
    with writing(model.bank):
        if not MentalModel.objects.filter(pk=model.pk, revision=model.revision_id).update(vetted=now):
            return False
        for dispute in found:
            _open(model, dispute)
    return True


def disputes(blocks: list[NewBlock], memories: list[Memory]) -> list[Dispute]:
    """By the local engine's judgement, which costs no call."""
    return list(filter(_contradicts, _near(*claims_of(blocks), memories))) if blocks and memories else []


def _upheld(model: MentalModel, possible: list[Dispute]) -> list[Dispute]:
    if not (possible and llm.is_configured()):
        return list(filter(_contradicts, possible))
    upheld: list[Dispute] = []
    for start in range(0, len(possible), PAIRS_AT_ONCE):
        batch = possible[start : start + PAIRS_AT_ONCE]
        pairs = [(each.claim.layout.statement, each.memory.text) for each in batch]
        upheld += compress(batch, contradicted(model.bank, pairs))
    return upheld


def _near(claims: list[Claim], vectors: list[np.ndarray], memories: list[Memory]) -> list[Dispute]:
    found = []
    for claim, vector in zip(claims, vectors, strict=True):
        cosines = {memory: float(vector @ memory.embedding) for memory in memories}
        near = sorted((it for it in memories if cosines[it] >= NEAR), key=cosines.__getitem__, reverse=True)
        found += [Dispute(claim, each) for each in near[:NEAREST]]
    return found


def _contradicts(dispute: Dispute) -> bool:
    old, new = dispute.claim.layout, Layout.of(dispute.memory)
    if old.kind == new.kind == "row" and old.header == new.header:
        return old.cells[0] == new.cells[0] and old.cells != new.cells
    return new.kind != "code" and contradicts(old.statement, new.statement)


def _is_newer(dispute: Dispute) -> bool:
    """A source that is older than the block's own is history, however late it arrives."""
    said = dispute.memory.mentioned_at
    own = Memory.objects.filter(pk__in=facts_stated([dispute.claim.block]))
    return not (said and own.filter(mentioned_at__gt=said).exists())


def _open(model: MentalModel, dispute: Dispute) -> None:
    block_id, fact = dispute.claim.block.public_id, dispute.memory
    raised = model.reviews.filter(kind=Review.Kind.CHALLENGE, block_id=block_id).exclude(outcome="withdrawn")
    earlier = Memory.objects.filter(pk__in=with_restatements(raised.values_list("fact", flat=True)))
    if not earlier.filter(text=fact.text).exists() and Memory.objects.filter(pk=fact.pk).exists():
        kind = Review.Kind.CHALLENGE
        open_review(Review(model=model, kind=kind, block_id=block_id, fact=fact, note=dispute.suggestion))


def claims_of(blocks: list[NewBlock]) -> tuple[list[Claim], list[np.ndarray]]:
    """The claims of these blocks, and the vector of each."""
    claims = [claim for block in blocks for claim in _claims_in(block)]
    return claims, list(embed([each.layout.statement for each in claims])) if claims else []


def _claims_in(block: NewBlock) -> Iterator[Claim]:
    if is_heading(block.text) or "```" in block.text:
        return
    header: list[str] = []
    # Wrapped lines are joined by as many spaces, so that offsets hold.
    for line in LINE.finditer(WRAPPED.sub(lambda end: " " * len(end[0]), block.text)):
        text, start = line[1], line.start(1)
        if not re.search(r"\w", text):
            continue
        if not text.startswith("|"):
            for each in parse([text])[0].sents:
                words = " ".join(plain_text(each.text).split())
                yield Claim(block, start + each.start_char, start + each.end_char, Layout(body=words))
        elif header:
            yield Claim(block, start, line.end(1), Layout("row", header=header, cells=cells_of(text)))
        else:
            header = cells_of(text)
