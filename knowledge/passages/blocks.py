"""Cut a section into the blocks of a page, and cut, correct or mark single facts in them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from knowledge.pages.splitting import split_blocks
from knowledge.passages import markup
from knowledge.passages.sections import Section, place_of
from knowledge.passages.turns import turn_labels
from memory.models import Memory
from memory.text.layout import Layout
from memory.text.rendering import escape, heading_level
from memory.text.segments import MappedText, plain_text
from memory.text.terms import terms_of

EMPTY_LINE = re.compile(r"^([ \t>]*)(?:[-*+]|\d+[.)])?[ \t]*\0[\0 \t]*(?:\n(?!\1[ \t])|\Z)", re.MULTILINE)
BETWEEN_SENTENCES = re.compile(
    r"(\s*\n[ \t>]*(?:[-*+]|\d+[.)]) +)|(?<!\be\.g)(?<!\bi\.e)(?<!\b[A-Z])[.!?][*_)”]*(\s+)(?=[*_\[]*[A-Z])"
)
JOTTING = re.compile(r"(?:[-*+] )?[A-Z].*\.\s*")
MIN_JOTTINGS = 4
CELL = re.compile(r"(?:\\\||[^|\s])(?:(?:\\\||[^|])*[^|\s])?")


class Placed(NamedTuple):
    """A fact, and where its words stand in a block."""

    fact: Memory
    start: int
    end: int


class Rewrite(NamedTuple):
    """What a page does to a fact's words."""

    is_cut: bool = False
    correction: str = ""  # plain words in their place
    is_struck: bool = False
    remark: str = ""  # follows them, in brackets
    span: tuple[int, int] | None = None  # in the block, if it is meant for only some of them


@dataclass(eq=False)
class SourceBlock:
    """A paragraph, list or table as its author wrote it."""

    section: Section
    text: str
    placed: list[Placed]

    @property
    def facts(self) -> list[Memory]:
        return [place.fact for place in self.placed]

    @property
    def is_jottings(self) -> bool:
        """Separate points, a sentence to a line, that no heading, lead-in or numbering ties together."""
        lines = self.text.splitlines()
        has_a_fact_a_line = MIN_JOTTINGS <= len(lines) == len(self.placed)
        return has_a_fact_a_line and not self.section.inner_path and all(map(JOTTING.fullmatch, lines))

    def sentence_meant(self, fact: Memory, newer: str) -> tuple[int, int] | None:
        """Of a fact's sentences and items, the span of the one that has most words of a newer statement."""
        _, start, end = next(place for place in self.placed if place.fact == fact)
        if Layout.of(fact).kind in ("row", "code"):
            return start, end
        breaks = [
            edge
            for gap in BETWEEN_SENTENCES.finditer(self.text, start, end)
            for edge in gap.span(gap.lastindex or 0)
        ]
        edges, terms = [start, *breaks, end], set(terms_of(newer))
        spans = list(zip(edges[::2], edges[1::2], strict=True))
        shared = [len(terms & set(terms_of(plain_text(self.text[first:last])))) for first, last in spans]
        return spans[shared.index(max(shared))] if shared.count(max(shared)) == 1 else None

    def without(self, keys: set[int]) -> str:
        return self.render(dict.fromkeys(keys, Rewrite(is_cut=True)))[0]

    def render(self, rewrites: Mapping[int, Rewrite]) -> tuple[str, list[Memory]]:
        """Its Markdown, and the facts that this shows; nothing if only a lead-in would be left."""
        cut = [place for place in self.placed if rewrites.get(place.fact.pk, Rewrite()).is_cut]
        shown = [place for place in self.placed if not any(_contains(other, place) for other in cut)]
        if cut and all(self.text[place.start : place.end].rstrip("*_ ").endswith(":") for place in shown):
            return "", []
        changes = [
            self._change(Placed(place.fact, *(rewrite.span or place[1:])), rewrite)
            for place in self.placed
            if any(rewrite := rewrites.get(place.fact.pk, Rewrite()))
            and not (rewrite.is_cut and any(_contains(other, place) for other in shown))
        ]
        text = markup.changed(MappedText(self.text, [0] * (len(self.text) + 1)), changes).text
        text = re.sub(r"\0\s?", "", EMPTY_LINE.sub("", text)).rstrip() if cut else text
        text, defining = self._with_inline_links(text.lstrip("\n"))
        return text, list(dict.fromkeys([*(place.fact for place in shown), *defining]))

    def _change(self, place: Placed, rewrite: Rewrite) -> markup.Change:
        return place.start, place.end, self._rewritten(place, rewrite)

    def _rewritten(self, place: Placed, rewrite: Rewrite) -> str:
        if rewrite.is_cut:
            return "\0"  # no stored text has one
        words, kind = self.text[place.start : place.end], Layout.of(place.fact).kind
        remark = f" *({rewrite.remark})*" if rewrite.remark else ""
        is_row = kind == "row" or words.startswith("|")
        if kind == "code":
            return rewrite.correction or words
        if rewrite.correction:
            words = escape(rewrite.correction).replace("|", "\\|")
        if rewrite.is_struck:
            words = CELL.sub(r"~~\g<0>~~", words) if is_row else f"~~{words}~~"
        return re.sub(r"\s*\|?$", rf"{remark}\g<0>", words, count=1) if is_row else words + remark

    def _with_inline_links(self, text: str) -> tuple[str, list[Memory]]:
        """Put in the addresses and notes that its source has elsewhere. Returns the facts behind them too."""
        links, used = self.section.source.links, []
        code = markup.code_spans(text) if links else []

        def inline(match: re.Match[str]) -> str:
            place, address = links.get(markup.label_of(match[2] or match[1]), (-1, ""))
            holding = [fact for fact in self.section.link_facts if place in range(*place_of(fact))]
            if not holding or markup.is_within(match.start(), code) or address not in holding[0].quote:
                return match[0]
            used.extend(holding)
            if match[1].startswith("^"):
                return f" ({markup.clean_markdown(address)})"
            return f"[{match[1]}]({address})"

        return markup.REFERENCE.sub(inline, text) if links else text, used


def heading_words(section: Section) -> str:
    """Its heading as Markdown, with its number and links, and without the marks of a heading."""
    if not section.heading.level:
        return escape(section.source.title)
    line = section.source.text[section.heading.start : section.heading.end]
    return " ".join(re.sub(r"^\s*#+|\s#+\s*$|\n[ \t]*[=-]+\s*$", "", markup.clean_markdown(line)).split())


def blocks_of_section(section: Section) -> list[SourceBlock]:
    """Its blocks, each with at least one fact, through which erasure finds it."""
    if not section.facts:
        return []
    start = section.heading.end
    text = _text_read_with_facts(section)
    labels = list(turn_labels(section, text))
    mapped = markup.clean(text, start, labels)
    placed = [_place(fact, mapped) for fact in section.facts]
    turns = [bisect_left(mapped.offsets, start + place) for place, _, _ in labels]
    blocks = []
    for first, last in _spans_with_facts(mapped.text, placed, turns):
        text = mapped.text[first:last]
        inside = [
            Placed(fact, max(0, begin - first), min(end, last) - first)
            for fact, begin, end in placed
            if begin < last and first < end and begin < end
        ]
        blocks.append(SourceBlock(section, text, inside))
    if not blocks and (own := [fact for fact in section.facts if place_of(fact)[0] < start]):
        text = f"**{heading_words(section).strip('*')}**"  # a heading with nothing under it is a statement
        return [SourceBlock(section, text, [Placed(fact, 0, len(text)) for fact in own])]
    return [_without_heading(block) for block in blocks]


def _text_read_with_facts(section: Section) -> str:
    """Its text from the rows that came with its facts, so that words erased meanwhile cannot come along."""
    start, text = section.heading.end, [" "] * section.length
    for chunk in {fact.source for fact in section.facts}:
        first, last = max(chunk.start, start), min(chunk.start + len(chunk.text), section.end)
        if first < last:
            text[first - start : last - start] = chunk.text[first - chunk.start : last - chunk.start]
    # The turns that it repeats have their facts, and so their rulings, in another document.
    repeated = min(max(section.source.part.repeated_length - start, 0), len(text))
    return "\n" * repeated + "".join(text[repeated:])


def _place(fact: Memory, mapped: MappedText) -> Placed:
    start, end = (min(bisect_left(mapped.offsets, edge), len(mapped.text)) for edge in place_of(fact))
    words = mapped.text[start:end]
    start, end = start + len(words) - len(words.lstrip()), start + len(words.rstrip())
    while start and mapped.text[start - 1] in "*[":  # a quote starts at its first word
        start -= 1
    return Placed(fact, start, end if re.search(r"\w", words) else start)


def _spans_with_facts(text: str, placed: list[Placed], turns: list[int]) -> Iterator[tuple[int, int]]:
    """The spans of a text's blocks. One that holds no fact goes with a neighbour that does.

    A message, which begins at one of `turns`, is one block, so that no part of it can lose its sender.
    """
    opening, *messages = [text[start:end] for start, end in pairwise([0, *turns, len(text)])]
    pieces = split_blocks(opening) or [("", opening)]
    pieces += [(message.rstrip(), message[len(message.rstrip()) :]) for message in messages]
    spans: list[tuple[int, int]] = []
    place, waiting = 0, None
    for piece, gap in pieces:
        first, last = place + len(piece) - len(piece.lstrip("\n")), place + len(piece)
        place = last + len(gap)
        if any(start < last and first < end and start < end for _, start, end in placed):
            spans.append((first if waiting is None else waiting, last))
            waiting = None
        elif re.search(r"\w", piece) and waiting is None:
            waiting = first
    if spans and waiting is not None:
        spans[-1] = spans[-1][0], len(text.rstrip())
    yield from spans


def _without_heading(block: SourceBlock) -> SourceBlock:
    """Blank the marks of a line that only looks like a heading, since a heading shows no evidence."""
    if heading_level(block.text):
        block.text = block.text.replace("#", " ", heading_level(block.text))
        indent = len(block.text) - len(block.text.lstrip())
        block.placed = [
            Placed(fact, max(0, start - indent), end - indent) for fact, start, end in block.placed
        ]
        block.text = block.text[indent:]
    return block


def _contains(outer: Placed, inner: Placed) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end
