"""Cut blocks into claims, and pair each claim with the memories that may contradict it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knowledge.pages.revisions import NewBlock
from memory.inference import embed, parse
from memory.models import Memory
from memory.text.layout import Layout
from memory.text.rendering import escape, is_heading, table_row
from memory.text.segments import cells_of, plain_text

MIN_CLAIM_COSINE = 0.45  # below it, a fact is about something else
FACTS_PER_CLAIM = 5
LINE = re.compile(r"^[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(\S(?:.*\S)?)", re.MULTILINE)
SOFT_LINE_BREAK = re.compile(r"(?<=[^\s|])\r?\n(?![ \t]*(?:[-*+>|]|\d+[.)]|\r?\n))")


@dataclass(frozen=True)
class Claim:
    """A sentence, item or row of a block."""

    block: NewBlock
    start: int
    end: int
    layout: Layout


@dataclass(frozen=True)
class Dispute:
    """A claim, and a memory that may contradict it."""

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


def possible_disputes(
    claims: list[Claim], vectors: list[np.ndarray], memories: list[Memory]
) -> list[Dispute]:
    """Pair each claim with the memories that are nearest to it."""
    disputes = []
    for claim, vector in zip(claims, vectors, strict=True):
        cosines = {memory: float(vector @ memory.embedding) for memory in memories}
        near = sorted(
            (memory for memory in memories if cosines[memory] >= MIN_CLAIM_COSINE),
            key=cosines.__getitem__,
            reverse=True,
        )
        disputes += [Dispute(claim, memory) for memory in near[:FACTS_PER_CLAIM]]
    return disputes


def claims_of(blocks: list[NewBlock]) -> tuple[list[Claim], list[np.ndarray]]:
    """The claims of these blocks, and the vector of each."""
    claims = [claim for block in blocks for claim in _claims_in(block)]
    return claims, list(embed([claim.layout.statement for claim in claims])) if claims else []


def nearest_claim(block: NewBlock, statement: str) -> Claim | None:
    """The block's sentence, item or row that is nearest in meaning, if any is near."""
    claims, vectors = claims_of([block])
    [target] = embed([statement])
    cosines = [float(vector @ target) for vector in vectors]
    return claims[cosines.index(max(cosines))] if max(cosines, default=0) >= MIN_CLAIM_COSINE else None


def _claims_in(block: NewBlock) -> Iterator[Claim]:
    if is_heading(block.text) or "```" in block.text:
        return
    header: list[str] = []
    # Wrapped lines are joined by as many spaces, so that offsets hold.
    for line in LINE.finditer(SOFT_LINE_BREAK.sub(lambda end: " " * len(end[0]), block.text)):
        text, start = line[1], line.start(1)
        if not re.search(r"\w", text):
            continue
        if not text.startswith("|"):
            for sentence in parse([text])[0].sents:
                words = " ".join(plain_text(sentence.text).split())
                yield Claim(block, start + sentence.start_char, start + sentence.end_char, Layout(body=words))
        elif header:
            yield Claim(block, start, line.end(1), Layout("row", header=header, cells=cells_of(text)))
        else:
            header = cells_of(text)
