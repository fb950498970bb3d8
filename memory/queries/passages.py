"""Passages: runs of an author's own paragraphs, list items and table rows, under their headings."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from django.db.models.functions import Left
from markdown_it import MarkdownIt

from memory.consolidation.beliefs import supporting_evidence
from memory.formats.markdown import FRONT_MATTER, TABLE_RULE
from memory.models import Chunk, Memory, Ruling
from memory.scope import Scope
from memory.text.layout import Layout
from memory.text.rendering import escape, table_row
from memory.text.segments import MASKED, cells_of, plain_text
from memory.text.terms import terms_of

# In characters, without markup.
MAX_PASSAGE_LENGTH = 550  # what is scored at once; a paragraph is not cut below twice this
MAX_SHOWN_LENGTH = 1200  # a passage is shown with the rest of its section, if the two are no longer
MAX_NOTE_LENGTH = 600  # a text with no headings that is no longer is read as single statements

OMISSION = "\\[…\\]"
PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
OPENS_JSON = re.compile(r'\W?\s*(?:\{\s*"|\[\s*[\[{"])')
ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s")
LEAD_IN = re.compile(r":\**\s*$")
WRAPPED_LINE = re.compile(r"(?<=[^\s|\\]) ?\r?\n[ \t]*+(?![-*+>|#\s]|\d{1,9}[.)]\s)")
SENTENCE_GAP = re.compile(r"(?<=[a-z)][.!?])\s+(?=[A-Z])")
# What means nothing outside its own site, and what would be taken for an answer's citation.
NOT_SHOWN = re.compile(
    r"""(?P<code>```.*?```|`[^`\n]+`)
      | !?\[(?P<label>[^\[\]]{0,300})\]\((?!https?:|mailto:)[^()]{0,500}\)
      | \{%.{0,300}?%\} | <!--.{0,2000}?--> | </?(?:a|b|i|p|br|div|span|em|strong|img)\b[^<>]{0,500}>
      | (?<!\\)\[(?P<number>\d{1,3})\](?!\()""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(eq=False)
class Excerpt:
    """One paragraph, list or table as Markdown, with the facts that it states."""

    text: str
    facts: list[Memory]
    block_id: str = ""  # when it is a block of a page


@dataclass(eq=False)
class Unit:
    """The least that is scored: a paragraph, a list's item, a table's row, or a long paragraph's sentence."""

    whole: Excerpt
    text: str
    head: str = ""  # the lead-in and header without which it says nothing
    is_sentence: bool = False
    facts: list[Memory] = field(default_factory=list)

    @property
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
        return Layout(body=body, headings=self.headings).text

    @property
    def markdown(self) -> str:
        blocks = []
        for _, run in groupby(self.shown, lambda unit: unit.whole):
            first, *others = run
            gap = " " if first.is_sentence else "\n"
            blocks.append(first.head + gap.join(unit.text for unit in (first, *others)))
        return "\n\n".join(blocks)

    @property
    def own_facts(self) -> list[Memory]:
        return list(dict.fromkeys(fact for unit in self.units for fact in unit.facts))

    @property
    def facts(self) -> list[Memory]:
        return list(dict.fromkeys([*self.own_facts, *(fact for unit in self.shown for fact in unit.facts)]))


def cut_section(headings: list[str], excerpts: list[Excerpt]) -> list[Passage]:
    """Cut one section into passages. A list or table that fits in one stays whole, with its lead-in."""
    runs: list[list[Unit]] = []
    for excerpt in excerpts:
        units = _units_of(excerpt)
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


def _units_of(excerpt: Excerpt) -> list[Unit]:
    has_lines = "```" in excerpt.text or excerpt.text.startswith("    ") or " | " in excerpt.text
    text = excerpt.text if has_lines else WRAPPED_LINE.sub(" ", excerpt.text)
    lines = text.splitlines()
    rule = next((at for at, line in enumerate(lines) if at and TABLE_RULE.fullmatch(line)), len(lines))
    starts = list(range(rule + 1, len(lines))) or [at for at, line in enumerate(lines) if ITEM.match(line)]
    if "```" in text or not (starts or len(plain_text(text)) > 2 * MAX_PASSAGE_LENGTH):
        units = [Unit(excerpt, text)]
    elif starts:
        head = "".join(f"{line}\n" for line in lines[: starts[0]])
        units = [Unit(excerpt, "\n".join(lines[a:b]), head) for a, b in pairwise([*starts, len(lines)])]
    else:
        units = [Unit(excerpt, sentence, is_sentence=True) for sentence in SENTENCE_GAP.split(text)]
    terms = [set(terms_of(unit.text)) for unit in units] if len(units) > 1 else [set()]
    for fact in excerpt.facts:  # each goes to the units that have most of its words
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


def passages_around(scope: Scope, facts: Iterable[Memory]) -> list[Passage]:
    """The documents' passages that hold these facts, as the rulings on their sentences leave them."""
    wanted = set(facts)
    rows = Memory.objects.filter(chunk__in={fact.chunk_id for fact in wanted})
    rows = rows.exclude(state=Memory.State.RETIRED)
    by_chunk = defaultdict(list)
    for fact in rows.with_source().order_by("chunk", "start", "-end"):
        by_chunk[fact.chunk_id].append(fact)
    standing = set(
        scope.visible().valid().filter(pk__in=rows, is_overruled=False).values_list("pk", flat=True)
    )
    corrections = _corrections(scope, [fact for own in by_chunk.values() for fact in own], standing)
    passages = [
        passage
        for own in by_chunk.values()
        for headings, excerpts in _sections(own, standing, corrections)
        for passage in cut_section(headings, excerpts)
    ]
    return [passage for passage in passages if wanted.intersection(passage.own_facts)]


def _corrections(scope: Scope, facts: list[Memory], standing: set[int]) -> dict[int, str]:
    """By a fact's key, the words that a curator put in its place, or in its observation's."""
    edits = Ruling.objects.filter(kind=Ruling.Kind.EDIT, undone_at=None, memory__in=facts)
    first_texts = dict(edits.order_by("-pk").values_list("memory", "before__text"))
    edited = {fact.pk: fact for fact in facts if first_texts.get(fact.pk, fact.text) != fact.text}
    corrected = {key: fact for key, fact in edited.items() if key in standing}
    rows = supporting_evidence().filter(
        fact__in=[fact for fact in facts if fact.is_overruled], belief__in=scope.visible().valid()
    )
    corrected |= {row.fact_id: row.belief for row in rows.select_related("belief")}
    return {key: Layout.of(memory).statement for key, memory in corrected.items()}


def _sections(
    facts: list[Memory], standing: set[int], corrections: dict[int, str]
) -> Iterator[tuple[list[str], list[Excerpt]]]:
    """One chunk's text, by the headings that it stands under."""
    text = facts[0].source.text
    headings, excerpts = Layout.of(facts[0]).headings, []
    for start, end in _block_spans(text):
        inside = [fact for fact in facts if fact.start < end and start < fact.end]
        if inside and Layout.of(inside[0]).headings != headings:
            yield headings, excerpts
            headings, excerpts = Layout.of(inside[0]).headings, []
        words = _ruled_text(text, start, end, inside, standing, corrections)
        if inside and (layout := Layout.of(inside[0])).kind == "row" and inside[0].start <= start:
            words = (
                f"{table_row(layout.header)}\n|{' --- |' * len(layout.header)}\n{words}"  # a table goes on
            )
        if re.search(r"\w", words):
            excerpts.append(Excerpt(words, [fact for fact in inside if fact.pk in standing]))
    yield headings, excerpts


def _block_spans(text: str) -> list[tuple[int, int]]:
    """Where the paragraphs, lists, tables and code stand. A list or table takes in its lead-in."""
    front = FRONT_MATTER.match(text)
    offset = front.end() if front else 0
    starts = [offset, *(offset + match.end() for match in re.finditer(r"\r\n?|\n", text[offset:])), len(text)]
    spans: list[tuple[int, int]] = []
    for token in PARSER.parse(text[offset:]):
        if token.level == 0 and token.map and token.type not in ("heading_open", "hr"):
            start, end = starts[token.map[0]], starts[token.map[1]]
            is_led = spans and token.type != "paragraph_open" and LEAD_IN.search(text[spans[-1][0] : start])
            spans.append((spans.pop()[0] if is_led else start, end))
    return spans


def _ruled_text(
    text: str, start: int, end: int, facts: list[Memory], standing: set[int], corrections: dict[int, str]
) -> str:
    """A stretch of a chunk, less what was rejected or erased; corrected, and struck out where replaced."""
    removed = [fact for fact in facts if fact.pk not in standing or fact.pk in corrections]
    replaced = [
        fact
        for fact in facts
        if fact.valid_until
        and not any(fact.start < other.end and other.start < fact.end for other in removed)
    ]
    pieces, done = [], start
    for fact in sorted(removed + replaced, key=lambda fact: (fact.start, -fact.end)):
        first, last = max(done, fact.start), min(end, fact.end)
        if first < last:
            if fact in replaced:
                words = _struck_out(text[first:last], Layout.of(fact).kind)
            elif fact.pk in corrections:
                words = f"\\[Corrected by a curator: {escape(corrections[fact.pk])}\\]"
            else:
                words = OMISSION
            pieces += [text[done:first], words]
            done = last
    shown = MASKED.sub(lambda _: OMISSION, "".join(pieces) + text[done:end])
    return NOT_SHOWN.sub(_shown_for, shown).strip()


def _struck_out(words: str, kind: str) -> str:
    if kind == "code":
        return words
    stretch = r"[^|\s](?:[^|]*[^|\s])?" if kind == "row" else r"(?![-*+]\s)\S(?:.*\S)?"
    return re.sub(stretch, r"~~\g<0>~~", words)


def _shown_for(match: re.Match[str]) -> str:
    return match["code"] or match["label"] or (f"\\[{match['number']}\\]" if match["number"] else "")
