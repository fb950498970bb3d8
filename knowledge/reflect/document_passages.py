"""Read a document's own passages, for what no page holds. They are set out as a page would have them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from django.db.models import Q

from knowledge.passages.blocks import Rewrite, SourceBlock, blocks_of_section
from knowledge.passages.evidence import LABELS, newer_notes, rulings_on
from knowledge.passages.quoting import day_of
from knowledge.passages.sections import Section, load_facts, read_sources
from knowledge.reflect.passages import Passage, Piece, cut_section
from memory.formats.markdown import Heading
from memory.index import among
from memory.models import Memory
from memory.queries.changes import Successor, successors_of
from memory.scope import Scope
from memory.text.additions import with_additions_marked
from memory.text.layout import Layout
from memory.text.rendering import escape, table_row

MAX_SECTION_LENGTH = 20_000  # characters; of a longer section, only the chunk with the fact is read


def passages_around(scope: Scope, facts: Collection[Memory]) -> list[Passage]:
    """The passages that hold these facts, as rulings and newer evidence leave them."""
    sources = read_sources(scope, Q(among({fact.source.part_id for fact in facts}))) if facts else {}
    by_place = {}
    for fact in (fact for fact in facts if fact.source.part_id in sources):
        section = _within_reach(sources[fact.source.part_id].section_of(fact), fact)
        by_place[fact.source.part_id, section.heading.end] = section
    load_facts(by_place.values())
    stated = [fact for section in by_place.values() for fact in section.facts]
    rulings, successors = rulings_on(scope, stated), successors_of(stated, scope)
    passages, notes = [], _later_notes(scope, stated, successors)
    for section in by_place.values():
        pieces = [_piece(block, rulings, successors) for block in blocks_of_section(section)]
        for piece in pieces:
            piece.notes = [note for fact in piece.facts for note in notes[fact.pk]]
        passages += cut_section(list(section.path), [piece for piece in pieces if piece.text])
    wanted = set(facts)
    return [passage for passage in passages if not wanted.isdisjoint(passage.own_facts)]


def _later_notes(
    scope: Scope, facts: list[Memory], successors: dict[int, Successor]
) -> dict[int, list[Piece]]:
    """By the keys of these facts, the notes that a page would put above them."""
    unchanged = Memory.objects.filter(among(fact.pk for fact in facts if fact.pk not in successors))
    pairs = sorted(newer_notes(scope, unchanged), key=lambda pair: pair[2])
    loaded = Memory.objects.with_source().filter(is_overruled=False).in_bulk([key for *_, key in pairs])
    notes = defaultdict(list)
    for fact, bearing, note in (
        (fact, bearing, loaded[key]) for fact, bearing, key in pairs if key in loaded
    ):
        words = escape(with_additions_marked(Layout.of(note).statement, note.quote))
        notes[fact].append(Piece(f"> **{LABELS[bearing]}, {day_of(note)}:** {words}", [note]))
    return notes


def _within_reach(section: Section, fact: Memory) -> Section:
    if section.length <= MAX_SECTION_LENGTH:
        return section
    start, end = max(fact.source.start, section.heading.end), fact.source.start + len(fact.source.text)
    return replace(section, heading=Heading(0, start, start, section.path), end=min(end, section.end))


def _piece(block: SourceBlock, rulings: dict[int, Memory | None], successors: dict[int, Successor]) -> Piece:
    def rewrite(fact: Memory) -> Rewrite:
        if fact.pk in rulings:
            if not (corrected := rulings[fact.pk]):
                return Rewrite(is_cut=True)
            words = Layout.of(corrected).statement
            return Rewrite(correction=words.removeprefix(Layout.of(fact).lead).strip(), remark="corrected")
        if not (newer := successors.get(fact.pk)):
            return Rewrite(remark="replaced" if fact.valid_until else "")
        span = block.sentence_meant(fact, Layout.of(newer.memory).statement)
        remark = "replaced" if newer.is_sure else "may be outdated"
        return Rewrite(is_struck=newer.is_sure and bool(span), remark=remark, span=span)

    text, facts = block.render({fact.pk: rewrite(fact) for fact in block.facts})
    if text and (layout := Layout.of(block.facts[0])).kind == "row" and not block.placed[0].start:
        text = f"{table_row(layout.header)}\n|{' --- |' * len(layout.header)}\n{text}"  # a table goes on
    return Piece(text, [fact for fact in facts if fact.state == Memory.State.VALID and not fact.is_overruled])
