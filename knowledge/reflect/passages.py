"""Passages: runs of an author's own paragraphs, list items and table rows, under their headings."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, pairwise

from django.db.models.functions import Left

from memory.formats.markdown import TABLE_RULE
from memory.models import Chunk, Memory
from memory.text.layout import Layout
from memory.text.segments import cells_of, plain_text
from memory.text.terms import terms_of

# In characters, without markup.
MAX_PASSAGE_LENGTH = 550  # what is scored at once; a paragraph is not cut below twice this
MAX_SHOWN_LENGTH = 1200  # a passage is shown with the rest of its section, if the two are no longer
MAX_NOTE_LENGTH = 600  # a text with no headings that is no longer is read as single statements
MAX_HEADINGS_READ = 3  # the nearest; more would crowd out the passage

OPENS_JSON = re.compile(r'\W?\s*(?:\{\s*"|\[\s*[\[{"])')
ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s")
LEAD_IN = re.compile(r":\**\s*$")
WRAPPED_LINE = re.compile(r"(?<=[^\s|\\]) ?\r?\n[ \t]*+(?![-*+>|#\s]|\d{1,9}[.)]\s)")
SENTENCE_GAP = re.compile(r"(?<=[a-z)][.!?])\s+(?=[A-Z])")
CODE_OR_MARK = re.compile(r"(```.*?```|`[^`\n]+`)|(?<!\\)\[(\d{1,3})\](?!\()", re.DOTALL)


@dataclass(eq=False)
class Piece:
    """One paragraph, list or table as Markdown, with the facts that it states."""

    text: str
    facts: list[Memory]
    block_id: str = ""  # when it is a block of a page


@dataclass(eq=False)
class Unit:
    """The least that is scored: a paragraph, a list's item, a table's row, or a long paragraph's sentence."""

    whole: Piece
    text: str
    head: str = ""  # the lead-in and header without which it says nothing
    is_sentence: bool = False
    facts: list[Memory] = field(default_factory=list)

    @cached_property
    def words(self) -> str:
        *_, header, rule = ["", "", *self.head.splitlines()]
        if TABLE_RULE.fullmatch(rule):
            return Layout("row", header=cells_of(header), cells=cells_of(self.text)).statement + "."
        return plain_text(self.text)


@dataclass(eq=False)
class Passage:
    headings: list[str]
    units: list[Unit]  # what is scored
    shown: list[Unit]  # those, and what a reader needs beside them

    @property
    def words(self) -> str:
        """Its text without markup, under its headings, for the small models to read."""
        lead = plain_text(self.units[0].head.partition("|")[0])
        body = " ".join(filter(None, [lead, *(unit.words for unit in self.units)]))
        return Layout(body=body, headings=self.headings[-MAX_HEADINGS_READ:]).text

    @property
    def markdown(self) -> str:
        blocks = []
        for _, run in groupby(self.shown, lambda unit: unit.whole):
            first, *others = run
            gap = " " if first.is_sentence else "\n"
            blocks.append(first.head + gap.join(unit.text for unit in (first, *others)))
        # An author's "[2]" would be taken for one of the answer's citations.
        return CODE_OR_MARK.sub(lambda match: match[1] or f"\\[{match[2]}\\]", "\n\n".join(blocks))

    @property
    def own_facts(self) -> list[Memory]:
        return list(dict.fromkeys(fact for unit in self.units for fact in unit.facts))

    @property
    def facts(self) -> list[Memory]:
        return list(dict.fromkeys([*self.own_facts, *(fact for unit in self.shown for fact in unit.facts)]))


def cut_section(headings: list[str], pieces: list[Piece]) -> list[Passage]:
    """Cut one section into passages. A list or table that fits in one stays whole, with its lead-in."""
    runs: list[list[Unit]] = []
    for piece in pieces:
        units = _units_of(piece)
        groups = [units] if _length(units) <= MAX_PASSAGE_LENGTH else [[unit] for unit in units]
        for group in groups:
            is_led = bool(runs and LEAD_IN.search(runs[-1][-1].text)) and group is groups[0]
            if runs and (is_led or _length(runs[-1] + group) <= MAX_PASSAGE_LENGTH):
                runs[-1] += group
            else:
                runs.append(list(group))
    section = [unit for run in runs for unit in run]
    return [Passage(headings, run, _with_surroundings(run, section)) for run in runs]


def _with_surroundings(run: list[Unit], section: list[Unit]) -> list[Unit]:
    """A run with the rest of its paragraphs, and of its section if that is short: conditions stand there."""
    paragraphs = {unit.whole for unit in run if unit.is_sentence}
    rest = section[section.index(run[0]) :]
    wanted = rest if _length(rest) <= MAX_SHOWN_LENGTH else run
    return [unit for unit in section if unit.whole in paragraphs or unit in wanted]


def _length(units: list[Unit]) -> int:
    return sum(len(unit.words) for unit in units)


def _units_of(piece: Piece) -> list[Unit]:
    is_table = any(map(TABLE_RULE.fullmatch, piece.text.splitlines()))
    has_lines = is_table or "```" in piece.text or piece.text.startswith("    ")
    text = piece.text if has_lines else WRAPPED_LINE.sub(" ", piece.text)
    lines = text.splitlines()
    rule = next((at for at, line in enumerate(lines) if at and TABLE_RULE.fullmatch(line)), len(lines))
    starts = list(range(rule + 1, len(lines))) or [at for at, line in enumerate(lines) if ITEM.match(line)]
    if "```" in text or not (starts or len(plain_text(text)) > 2 * MAX_PASSAGE_LENGTH):
        units = [Unit(piece, text)]
    elif starts:
        head = "".join(f"{line}\n" for line in lines[: starts[0]])
        units = [Unit(piece, "\n".join(lines[a:b]), head) for a, b in pairwise([*starts, len(lines)])]
    else:
        units = [Unit(piece, sentence, is_sentence=True) for sentence in SENTENCE_GAP.split(text)]
    terms = [set(terms_of(unit.text)) for unit in units] if len(units) > 1 else [set()]
    for fact in piece.facts:  # each goes to the units that have most of its words
        quoted = set(terms_of(fact.quote))
        shared = [len(quoted & own) for own in terms]
        for unit, count, own in zip(units, shared, terms, strict=True):
            if count == max(shared) or own <= quoted:
                unit.facts.append(fact)
    return units


def in_documents(facts: Iterable[Memory]) -> set[Memory]:
    """The facts that are read in their passages. Those of chats, records and short notes stand alone."""
    written = [
        fact
        for fact in facts
        if not fact.speaker and (Layout.of(fact).headings or fact.source.part.length > MAX_NOTE_LENGTH)
    ]
    firsts = Chunk.objects.filter(part__in={fact.source.part_id for fact in written}, start=0)
    records = {
        part for part, start in firsts.values_list("part", Left("text", 80)) if OPENS_JSON.match(start)
    }
    return {fact for fact in written if fact.source.part_id not in records}
