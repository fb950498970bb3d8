"""Find what a document's new edition says in place of the words that a pinned block rests on.

That the source itself has changed is reason enough for a challenge, whether or not a judge sees a conflict.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from rapidfuzz import fuzz, process

from knowledge.pages.restatements import restatements
from knowledge.pages.revisions import NewBlock, facts_stated
from knowledge.passages.markup import clean_markdown
from knowledge.reviews.claims import (
    Claim,
    Dispute,
    are_about_other_terms,
    claims_in,
    line_at,
    lines_of,
    nearest_claim,
)
from memory.inference import embed
from memory.models import Chunk, Fact, Memory
from memory.text.layout import Layout
from memory.text.terms import normalised_words

MIN_REWRITING_COSINE = 0.6
MIN_SAME_WORDS = 90  # out of 100
LINES_COMPARED = 20
WEIGHT_OF_LINE_ABOVE = 0.3
FENCED = re.compile(r"^[ \t]*(`{3,}|~{3,}).*\n((?s:.*?))\n[ \t]*\1", re.MULTILINE)


class Line(NamedTuple):
    """A paragraph, item or row of a document."""

    text: str
    above: str
    chunk: int
    start: int
    end: int

    def holds(self, fact: Memory) -> bool:
        return self.chunk == fact.chunk_id and self.start < fact.end and fact.start < self.end

    def likeness(self, other: "Line") -> float:
        return fuzz.ratio(self.text, other.text) + WEIGHT_OF_LINE_ABOVE * fuzz.ratio(self.above, other.above)


@dataclass(frozen=True)
class Change:
    """A fact of a block that its document no longer has, and the facts that stand in its place."""

    block: NewBlock
    old: Memory
    new: list[Memory]  # in order; none if it was removed


def changes_at_source(blocks: list[NewBlock]) -> Iterator[Change]:
    retired = Fact.objects.filter(pk__in=facts_stated(blocks), state=Memory.State.RETIRED)
    retired = retired.filter(chunk__part__is_retired=True, chunk__part__document__is_retired=False)
    olds = list(retired.with_source().order_by("chunk", "start"))
    kept = restatements(old.pk for old in olds) if olds else {}
    for part in dict.fromkeys(old.source.part for old in olds if old not in kept):
        gone = [old for old in olds if old.source.part == part and old not in kept]
        current = Chunk.objects.filter(part__document=part.document_id, part__is_retired=False)
        if current.filter(is_extracted=False).exists():
            continue
        # A chunk that did not change has moved to the new edition, so neither side has it.
        since = min(old.changed for old in gone)
        facts = Fact.objects.valid().filter(chunk__in=current, changed__gte=since).with_source()
        new = sorted(facts, key=lambda fact: fact.span)
        before, after = _lines(list(part.chunks.all())), _lines(list(dict.fromkeys(f.source for f in new)))
        for old in gone:
            lines = _successors(old, before, after)
            in_place = _rewritings(old, [fact for fact in new if any(line.holds(fact) for line in lines)])
            yield from (Change(block, old, in_place) for block in blocks if old.pk in facts_stated([block]))


def disputes_over(changes: list[Change]) -> Iterator[Dispute]:
    """A dispute for each change that its block does not follow. That of a removal has the retired fact."""
    for change in changes:
        block, old, new = change.block, change.old, change.new
        quoted = _quoted_in(block, old)
        if not new:
            if quoted and Layout.of(old).kind in ("item", "list", "row", "code"):
                yield Dispute(quoted, old, "")
            continue
        # Items that were a fact each are one fact once their list is short.
        olds = [other.old for other in changes if other.block == block and other.new == new]
        claims = [claim for fact in olds for claim in _claims_from(block, fact)]
        is_verbatim = quoted or Layout.of(old).kind in ("list", "code")
        words = _markdown(new[0], new[-1]) if is_verbatim and not old.speaker else None
        if claims:
            dispute = Dispute(claims[0], new[0], words, tuple(claims[1:]))
            split = str.split if Layout.of(old).kind == "code" else normalised_words
            if split(dispute.suggestion) != split(block.text):
                yield dispute


def _lines(chunks: list[Chunk]) -> list[Line]:
    lines: list[Line] = []
    for chunk in chunks:
        for line in lines_of(chunk.text):
            lines.append(Line(line[1], lines[-1].text if lines else "", chunk.pk, *line.span(1)))
    return lines


def _successors(old: Memory, before: list[Line], after: list[Line]) -> list[Line]:
    """The new lines that come from this fact's lines, rather than from any other of the old edition."""

    def nearest(line: Line, others: list[Line]) -> list[Line]:
        texts = [other.text for other in others]
        found = process.extract(line.text, texts, scorer=fuzz.ratio, limit=LINES_COMPARED)
        return [others[at] for _, _, at in found]

    own = [line for line in before if line.holds(old)]
    return [
        line
        for line in {near for line in own for near in nearest(line, after)}
        if (origin := max([*nearest(line, before), *own], key=line.likeness)) in own
        and not are_about_other_terms(origin.text, line.text)
    ]


def _rewritings(old: Memory, facts: list[Memory]) -> list[Memory]:
    """Of the facts on its lines, the one that is most like it, and any others that it was split into."""
    layout = Layout.of(old)
    line = " ".join(line_at(old.source.text, old.start).split())
    beside = line.replace(" ".join(old.quote.split()), "", 1) if layout.kind not in ("list", "code") else ""
    kept = [fact for fact in facts if " ".join(fact.quote.split()) in beside]
    is_code = layout.kind == "code"
    facts = [fact for fact in facts if fact not in kept and (Layout.of(fact).kind == "code") == is_code]
    if not facts:
        return []
    ours, *theirs = embed([_own_words(fact) for fact in (old, *facts)])
    cosines = {fact: float(ours @ vector) for fact, vector in zip(facts, theirs, strict=True)}
    best = max(facts, key=cosines.__getitem__)
    if layout.kind == "list" and (items := [f for f in facts if Layout.of(f).kind in ("list", "item")]):
        best = max(items, key=cosines.__getitem__)
        return [fact for fact in items if fact.chunk_id == best.chunk_id and _is_same_list(fact, best)]
    if cosines[best] < MIN_REWRITING_COSINE and not (is_code or kept):  # there, its place is enough
        return [fact for fact in facts if layout.body in Layout.of(fact).cells]
    return [
        fact
        for fact in facts
        if fact == best or (fact.chunk_id == best.chunk_id and _is_within(fact.quote, old.quote))
    ]


def _is_same_list(one: Memory, other: Memory) -> bool:
    between = one.source.text[min(one.end, other.end) : max(one.start, other.start)]
    return not re.search(r"\n\s*\n(?![ \t]*(?:[-*+]|\d+[.)])\s)\S", between)


def _is_within(words: str, whole: str) -> bool:
    return len(words) < len(whole) and fuzz.partial_ratio(words, whole) >= MIN_SAME_WORDS


def _markdown(first: Memory, last: Memory) -> str:
    """The source's words from one fact to another of its chunk, as a page shows them."""
    text = first.source.text
    if Layout.of(first).kind == "code":
        return Layout.of(first).body
    start = len(text[: first.start].rstrip("*["))  # a quote starts at its first word
    return clean_markdown(text[start : max(first.end, last.end)])


def _quoted_in(block: NewBlock, fact: Memory) -> Claim | None:
    """Where the block has the fact's very words."""
    above = fact.source.text[: fact.start]
    words = re.escape(_markdown(fact, fact))
    found = list(re.finditer(rf"(?<!\w){words}(?!\w)", block.text)) if words else []
    if not found:
        return None
    best = max(found, key=lambda at: fuzz.ratio(block.text[: at.start()], above[-at.start() - 1 :]))
    return Claim(block, *best.span(), Layout.of(fact))


def _claims_from(block: NewBlock, fact: Memory) -> list[Claim]:
    """What the block has of this fact, though a person may have reworded it."""
    layout = Layout.of(fact)
    if quoted := _quoted_in(block, fact):
        return [quoted]
    if layout.kind == "code":
        fences = sorted(FENCED.finditer(block.text), key=lambda code: fuzz.ratio(code[2], layout.body))
        return [Claim(block, *code.span(2), layout) for code in fences[-1:]]
    claims = [claim for claim in claims_in(block) if _is_within(claim.layout.statement, _own_words(fact))]
    nearest = nearest_claim(block, _own_words(fact))
    if nearest is None or (claims and layout.kind == "list"):
        return claims
    return [nearest, *(claim for claim in claims if claim.shares_line_with(nearest))]


def _own_words(fact: Memory) -> str:
    """Its statement without the lead-in, which all the items of a list share."""
    return replace(Layout.of(fact), lead="").statement
