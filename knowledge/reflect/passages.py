"""Passages: runs of an author's own paragraphs, list items and table rows, under their headings."""

import re
from collections.abc import Iterable, Iterator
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
MAX_PASSAGE_LENGTH = 550  # what is scored at once; a paragraph or an item is not cut below twice this
MAX_SHOWN_LENGTH = 1200  # a passage is shown with the rest of its section, if the two are no longer
MAX_NOTE_LENGTH = 600  # a text with no headings that is no longer is read as single statements
MAX_HEADINGS_READ = 3  # the nearest; more would crowd out the passage

OPENS_JSON = re.compile(r'\W?\s*(?:\{\s*"|\[\s*[\[{"])')
ITEM = re.compile(r"( *)(?:[-*+]|\d{1,9}[.)])\s")
LEAD_IN = re.compile(r":\**\s*$")
WRAPPED_LINE = re.compile(r"(?<=[^\s|\\]) ?\r?\n[ \t]*+(?![-*+>|#\s]|\d{1,9}[.)]\s)")
# Where a long paragraph or item is cut, best first: at a sentence or an inner item, then at any stop.
GAPS = [
    re.compile(r"(?<=[a-z)][.!?])\s+(?=[A-Z]|\d+[.)] [A-Z])|\n(?=[ \t>]*(?:[-*+]|\d+[.)])\s)"),
    re.compile(r"(?<=\w\w[.!?;])\s+|(?<=[。！？])"),
]
# Half of a sentence that is struck out would read as current.
UNBREAKABLE = re.compile(
    r"~~.+?~~(?: \*\([a-z ]+\)\*)?|\*\*.{1,500}?\*\*|`[^`\n]+`|\[[^\[\]]{1,500}\]\([^()]*\)| \*\([a-z ]+\)\*",
    re.DOTALL,
)
CODE_OR_MARK = re.compile(r"(```.*?```|`[^`\n]+`)|(?<!\\)\[(\d{1,3})\](?!\()", re.DOTALL)


@dataclass(eq=False)
class Piece:
    """One paragraph, list or table as Markdown, with the facts that it states."""

    text: str
    facts: list[Memory]
    block_id: str = ""  # when it is a block of a page
    notes: list["Piece"] = field(
        default_factory=list
    )  # later texts on the same matter, which go where it goes


@dataclass(eq=False)
class Unit:
    """The least that is scored: a paragraph, a list's item, a table's row, or a sentence of a long one."""

    whole: Piece
    text: str
    head: str = ""  # the lead-in and header without which it says nothing
    gap: str = "\n"  # between it and the unit before
    opening: "Unit | None" = None  # of a sentence: the first of its paragraph or item
    following: "Unit | None" = None  # and the next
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
        for (whole, head), run in groupby(self.shown, lambda unit: (unit.whole, unit.head)):
            texts = (
                unit.gap + unit.text + " …" * (unit.following not in (None, *self.shown)) for unit in run
            )
            blocks += [note.text for note in whole.notes if note.text not in blocks]
            blocks.append(head + "".join(texts).lstrip("\n"))
        # An author's "[2]" would be taken for one of the answer's citations.
        return CODE_OR_MARK.sub(lambda match: match[1] or f"\\[{match[2]}\\]", "\n\n".join(blocks))

    @property
    def own_facts(self) -> list[Memory]:
        return list(dict.fromkeys(fact for unit in self.units for fact in unit.facts))

    @property
    def facts(self) -> list[Memory]:
        shown = (fact for unit in self.shown for fact in unit.facts)
        noted = (fact for unit in self.shown for note in unit.whole.notes for fact in note.facts)
        return list(dict.fromkeys([*self.own_facts, *shown, *noted]))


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
    """A run with what may set its conditions.

    That is the rest of its section if that is short, and of a long paragraph the first sentence and the next.
    """
    rest = section[section.index(run[0]) :]
    wanted = {run[0].opening, *(rest if _length(rest) <= MAX_SHOWN_LENGTH else run), run[-1].following}
    return [unit for unit in section if unit in wanted]


def _length(units: list[Unit]) -> int:
    return sum(len(unit.words) for unit in units)


def _units_of(piece: Piece) -> list[Unit]:
    is_table = any(map(TABLE_RULE.fullmatch, piece.text.splitlines()))
    has_lines = is_table or "```" in piece.text or piece.text.startswith("    ")
    text = piece.text if has_lines else WRAPPED_LINE.sub(" ", piece.text)
    units = [Unit(piece, text)] if "```" in text else _entries(piece, text)
    terms = [set(terms_of(unit.text)) for unit in units] if len(units) > 1 else [set()]
    for fact in piece.facts:  # each goes to the units that have most of its words
        quoted = set(terms_of(fact.quote))
        shared = [len(quoted & own) for own in terms]
        for unit, count, own in zip(units, shared, terms, strict=True):
            if count == max(shared) or own <= quoted:
                unit.facts.append(fact)
    return units


def _entries(piece: Piece, text: str) -> list[Unit]:
    """A table's rows or a list's outermost items, each under its lead-in; or else a paragraph."""
    lines = text.splitlines()
    rule = next((at for at, line in enumerate(lines) if at and TABLE_RULE.fullmatch(line)), len(lines))
    indents = {at: len(item[1]) for at, line in enumerate(lines) if (item := ITEM.match(line))}
    outermost = min(indents.values(), default=0)
    rows = list(range(rule + 1, len(lines)))
    starts = rows or [at for at in indents if indents[at] == outermost]
    if not starts:
        return _sentences(Unit(piece, text))
    top = rule - 1 if rows else starts[0]
    *above, lead = _sentences(Unit(piece, "".join(f"{line}\n" for line in lines[:top])))
    if above:
        above[-1].following = None  # it is shown with each entry
    head = lead.text + "".join(f"{line}\n" for line in lines[top : starts[0]])
    entries = [Unit(piece, "\n".join(lines[a:b]), head) for a, b in pairwise([*starts, len(lines)])]
    return above + (entries if rows else [unit for item in entries for unit in _sentences(item)])


def _sentences(unit: Unit) -> list[Unit]:
    """A long paragraph or item in its sentences. A short one stays whole."""
    units = [Unit(unit.whole, text, unit.head, gap) for gap, text in _split(unit.gap, unit.text, GAPS)]
    for before, sentence in pairwise(units):
        before.following, sentence.opening = sentence, units[0]
    return units


def _split(gap: str, text: str, patterns: list[re.Pattern[str]]) -> Iterator[tuple[str, str]]:
    """Each part of a text, after the white space that stands before it."""
    if not patterns or len(plain_text(text)) <= 2 * MAX_PASSAGE_LENGTH:
        yield gap, text
        return
    start, end = 0, len(text.rstrip())
    masked = UNBREAKABLE.sub(lambda span: "X" * len(span[0]), text)
    for match in patterns[0].finditer(masked, 0, end):
        if start < match.start() and match.end() < end:
            yield from _split(gap, text[start : match.start()], patterns[1:])
            gap, start = match[0], match.end()
    yield from _split(gap, text[start:], patterns[1:])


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
