"""Find the passages of pages, and of other mental models, that may answer a question."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain

from django.db.models import QuerySet, prefetch_related_objects

from knowledge.models import Block, Citation, Excerpt, MentalModel
from knowledge.pages.revisions import with_sources
from knowledge.pages.search import heading_paths
from knowledge.passages.evidence import LABELS, Bearing
from knowledge.reflect.passages import Passage, Piece, cut_section, in_documents
from knowledge.reflect.readable_models import ModelMatch
from memory.index import among
from memory.models import Memory
from memory.text.rendering import is_heading

POINTERS = re.compile(r"(?:- \[.*\]\((?!https?:)[^()\s]*\)(?:\n|$))+")  # a list of links to other pages
# Unlike an update, these replace no fact, so nothing else would bring them into an answer.
NOTE_OPENINGS = tuple(f"> **{LABELS[bearing]}" for bearing in (Bearing.ADDS, Bearing.DIFFERS))


@dataclass(eq=False)
class PagePassage:
    match: ModelMatch
    passage: Passage
    blocks: list[Block]  # those that are shown
    is_scattered: bool  # the machine gathered it from chats or notes, whose statements stand alone
    copies: list["PagePassage"] = field(default_factory=list)  # on other pages, which it stands for

    @property
    def block_keys(self) -> set[int]:
        """Of the blocks that are scored, here and in its copies."""
        ids = {unit.whole.block_id for unit in self.passage.units}
        own = {block.pk for block in self.blocks if block.public_id in ids}
        return own.union(*(copy.block_keys for copy in self.copies))

    @property
    def words(self) -> str:
        """What a person wrote as an answer may make sense only after its question."""
        model = self.match.model
        return f"{model.question} {self.passage.words}" if model.is_written else self.passage.words


def sections_with(models: QuerySet[MentalModel], block_keys: Iterable[int]) -> list[PagePassage]:
    """The passages of each section that has one of these blocks, less those whose evidence has changed."""
    wanted = set(block_keys)
    having = models.filter(revision__in=Block.objects.filter(pk__in=wanted).values("revision"))
    matches = {model.revision_id: ModelMatch(model, 0) for model in having.select_related("bank")}
    by_revision = defaultdict(list)
    for block in Block.objects.filter(revision__in=matches):
        by_revision[block.revision_id].append(block)
    sections = [
        (matches[revision], headings, section)
        for revision, blocks in sorted(by_revision.items())
        for headings, section in _sections(blocks)
        if any(block.pk in wanted for block in section)
    ]
    loaded = [block for _, _, section in sections for block in section]
    prefetch_related_objects(loaded, with_sources("citations"))
    in_passages = in_documents({fact for block in loaded for fact in block.facts()})
    found = []
    for match, headings, section in sections:
        scattered = [
            block
            for block in section
            if not (block.is_pinned or block.author)
            and block.facts()
            and in_passages.isdisjoint(block.facts())
        ]
        found += _cut(match, headings, scattered, {}, is_scattered=True)
        notes = _later_notes(section)
        passed = {*scattered, *chain(*notes.values())}
        found += _cut(match, headings, [block for block in section if block not in passed], notes)
    return [each for each in found if all(still_holds(each.match, block) for block in each.blocks)]


def original_passages(models: QuerySet[MentalModel], block_keys: Iterable[int]) -> list[PagePassage]:
    """As `sections_with`, but what a page only copies from a document comes from that document's own page."""
    wanted = set(block_keys)
    showing = dict(models.filter(pk__in=Excerpt.objects.values("model")).values_list("pk", "revision"))
    cited = Citation.objects.filter(among(wanted, "block")).exclude(
        among(showing.values(), "block__revision")
    )
    alike = Citation.objects.filter(among(showing.values(), "block__revision"), fact__in=cited.values("fact"))
    stating = {row.block_id for row in alike.select_related("block") if _states_facts(row.block)}
    found = sections_with(models, wanted | stating)
    originals = {
        (unit.words, fact): each
        for each in found
        if each.match.model.pk in showing
        for unit in each.passage.units
        for fact in unit.facts
    }
    kept = []
    for each in found:
        own = {originals.get((unit.words, fact)) for unit in each.passage.units for fact in unit.facts}
        is_machine_copy = each.match.model.pk not in showing and not any(b.is_pinned for b in each.blocks)
        current = [
            original for original in own if is_machine_copy and original and not original.match.is_stale
        ]
        if own and len(current) == len(own):
            for original in current:
                original.copies.append(each)
        else:
            kept.append(each)
    return kept


def _sections(blocks: list[Block]) -> list[tuple[list[str], list[Block]]]:
    sections: list[tuple[list[str], list[Block]]] = [([], [])]
    for block, headings in zip(blocks, heading_paths([block.text for block in blocks]), strict=True):
        if is_heading(block.text):
            sections.append((headings, []))
        elif _states_facts(block):
            sections[-1][1].append(block)
    return sections


def _states_facts(block: Block) -> bool:
    """A heading, or a link to another page, cites a fact without saying it."""
    return not (is_heading(block.text) or POINTERS.fullmatch(block.text))


def _later_notes(section: list[Block]) -> dict[Block, list[Block]]:
    """For each block, the notes that the machine has put above it."""
    notes, waiting = {}, []
    for block in section:
        if block.text.startswith(NOTE_OPENINGS) and not block.is_pinned:
            waiting.append(block)
        elif not block.text.startswith("> **"):
            notes[block], waiting = waiting, []
    return notes


def _cut(
    match: ModelMatch,
    headings: list[str],
    blocks: list[Block],
    notes: dict[Block, list[Block]],
    *,
    is_scattered: bool = False,
) -> list[PagePassage]:
    pieces = {}
    for block in blocks:
        above = [Piece(note.text, note.facts()) for note in notes.get(block, [])]
        pieces[Piece(block.text, block.facts(), block.public_id, above)] = block
    found = []
    for passage in cut_section(list(dict.fromkeys([match.model.name, *headings])), list(pieces)):
        shown = list(dict.fromkeys(pieces[unit.whole] for unit in passage.shown))
        shown += [note for block in shown for note in notes.get(block, [])]
        found.append(PagePassage(match, passage, shown, is_scattered))
    return found


def still_holds(match: ModelMatch, block: Block) -> bool:
    """Whether a block may be quoted: it is pinned, or no fact of it has been ruled on or replaced since."""
    facts = [citation.fact for citation in block.citations.all()]
    has_changed = any(fact.changed > (match.model.seen or 0) for fact in facts) and match.is_stale
    return block.is_pinned or (not has_changed and all(fact.state == Memory.State.VALID for fact in facts))


def pages_stating(
    models: QuerySet[MentalModel], facts: Iterable[Memory]
) -> list[tuple[int, ModelMatch, Block]]:
    """Where these mental models state any of these facts: the fact's key, the model and the block."""
    citations = Citation.objects.filter(
        among({fact.pk for fact in facts}, "fact"),
        block__revision__in=models.values("revision"),
        block__is_hidden=False,
    )
    stating = [row for row in citations.select_related("block") if _states_facts(row.block)]
    having = models.filter(revision__in={row.block.revision_id for row in stating}).select_related("bank")
    matches = {model.revision_id: ModelMatch(model, 0) for model in having}
    return [
        (row.fact_id, matches[row.block.revision_id], row.block)
        for row in stating
        if row.block.revision_id in matches
    ]
