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
from memory.text.terms import normalised_words

MIN_CLAIM_COSINE = 0.45  # below it, a fact is about something else
FACTS_PER_CLAIM = 5
LINE = re.compile(r"^[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(\S(?:.*\S)?)", re.MULTILINE)
ITEM_MARK = re.compile(r"[ \t>]*(?:[-*+]|\d+[.)])[ \t]+")
OPENING_FENCE = re.compile(r"\s*(`{3,}|~{3,})[^\n`]*\Z")
TERM = re.compile(r"`[^`]+`|(?<![\w-])--?[A-Za-z]")
DEFINED_TERM = re.compile(r"\**((?:`[^`]+`[ ,]*)+|--?[A-Za-z][^:]{0,40})\**(?::| [-\u2013—] )")
SOFT_LINE_BREAK = re.compile(r"(?<=[^\s|])\r?\n(?![ \t]*(?:[-*+>|]|\d+[.)]|\r?\n))")


@dataclass(frozen=True)
class Claim:
    """A sentence, item or row of a block."""

    block: NewBlock
    start: int
    end: int
    layout: Layout

    def shares_line_with(self, other: "Claim") -> bool:
        return line_at(self.block.text, self.start) == line_at(other.block.text, other.start)


@dataclass(frozen=True)
class Dispute:
    """A claim, and a memory that may contradict it."""

    claim: Claim
    memory: Memory
    words: str | None = None  # Markdown for the claim's place, if not the memory's statement; blank cuts it
    also_replaced: tuple[Claim, ...] = ()

    @property
    def suggestion(self) -> str:
        """The block, with the new words in place of those that they contradict or repeat."""
        claim, words = self.claim, self._statement() if self.words is None else self.words
        repeated = self._repeated(words) if self.words is None else []
        spans: list[tuple[int, int]] = []
        for other in (claim, *self.also_replaced, *repeated):
            if all(other.end <= start or end <= other.start for start, end in spans):
                spans.append((other.start, other.end))
        text = claim.block.text
        for start, end in sorted(spans, reverse=True):
            is_place = words and start == claim.start
            text = text[:start] + words + text[end:] if is_place else without(text, start, end)
        return text

    def _repeated(self, words: str) -> list[Claim]:
        """The other claims that these words say again: on the same line, or in the same list."""
        said = {normalised_words(claim.layout.statement) for claim in claims_in(NewBlock(words))}
        return [
            claim
            for claim in claims_in(self.claim.block)
            if normalised_words(claim.layout.statement) in said
            and ("\n" in words or claim.shares_line_with(self.claim))
        ]

    def _statement(self) -> str:
        claim, new = self.claim, Layout.of(self.memory)
        if claim.layout.kind == "row":
            is_alike = len(new.cells) == len(claim.layout.cells)
            return table_row(new.cells if is_alike else [claim.layout.cells[0], new.statement])
        mark = claim.block.text[: claim.start].rpartition("\n")[2]
        if new.kind in ("list", "item") and ITEM_MARK.fullmatch(mark):
            return f"\n{mark}".join(map(escape, new.cells or [new.body]))
        return escape(new.statement)


def without(text: str, start: int, end: int) -> str:
    """The text less this span, and less its line or its fences if they have no other words."""
    before, after = text[:start], text[end:].lstrip(" ")
    above, _, mark = before.rpartition("\n")
    if after[:1] in "\r\n" and not re.search(r"[^\W\d]", mark):
        if (opening := OPENING_FENCE.search(above)) and after.lstrip().startswith(opening[1]):
            above, after = above[: opening.start()], after.lstrip().removeprefix(opening[1])
        return (above + after).strip("\r\n")
    return (before.rstrip(" ") + after if after[:1] in "\r\n" else before + after).rstrip()


def lines_of(text: str) -> Iterator[re.Match[str]]:
    """Paragraphs, items and rows. Wrapped lines are joined by as many spaces, so that offsets hold."""
    return LINE.finditer(SOFT_LINE_BREAK.sub(lambda end: " " * len(end[0]), text))


def line_at(text: str, place: int) -> str:
    return next((line[1] for line in lines_of(text) if place < line.end()), "")


def are_about_other_terms(entry: str, other: str) -> bool:
    """Whether an entry defines a term in code, such as an option, and the other text names only others."""
    defined = DEFINED_TERM.match(entry)
    if not (defined and TERM.search(other)):
        return False
    terms = re.findall(r"\w[\w.-]*", defined[1])
    return not any(re.search(rf"(?<!\w)(?<!\w-){re.escape(term)}(?!-?\w)", other) for term in terms)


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
    claims = [claim for block in blocks for claim in claims_in(block)]
    return claims, list(embed([claim.layout.statement for claim in claims])) if claims else []


def nearest_claim(block: NewBlock, statement: str) -> Claim | None:
    """The block's sentence, item or row that is nearest in meaning, if any is near."""
    claims, vectors = claims_of([block])
    [target] = embed([statement])
    cosines = [float(vector @ target) for vector in vectors]
    return claims[cosines.index(max(cosines))] if max(cosines, default=0) >= MIN_CLAIM_COSINE else None


def claims_in(block: NewBlock) -> Iterator[Claim]:
    if is_heading(block.text) or "```" in block.text:
        return
    header: list[str] = []
    for line in lines_of(block.text):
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
