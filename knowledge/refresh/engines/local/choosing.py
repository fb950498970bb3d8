"""Choose the passages that answer a question, as many as the page has room for."""

from collections import defaultdict
from dataclasses import dataclass, field

from knowledge.passages.blocks import SourceBlock, blocks_of_section
from knowledge.passages.sections import Section, Source, load_facts, place_of
from knowledge.statements import MIN_PAGE_RELEVANCE
from memory.inference import count_tokens, rerank
from memory.inference.remembering import remembering
from memory.models import Memory
from memory.text.headings import is_decision, is_status
from memory.text.segments import plain_text
from memory.text.terms import terms_of

# A passage is given if it has this share of the best one's score, or this score. A lesser one gets a link.
MIN_SHARE_OF_BEST, SUFFICIENT_SCORE = 0.8, 0.95
VERY_HEADING_BONUS = 0.15  # for a heading that says what the question does, and no more
BONUS_PER_HIT, MAX_HITS_COUNTED = 0.015, 10
BONUS_PER_LOGIT, MAX_LOGIT = 0.02, 4.0
MAX_RERANKED, RERANKED_LENGTH = 16, 800
MAX_PASSAGES = 8
MAX_LINKS = 5
MAX_WHOLE_LENGTH = 3000  # characters; of a longer section, only the blocks around the answer are given
MAX_WHOLE_FACTS = 25  # of a longer list or table, only the rows that bear on the question
MAX_DATE_LINE_LENGTH = 40  # under a record's title; the page gives the date in the heading
HEADING_TOKENS = 15

_rerank = remembering(rerank)


@dataclass(eq=False)
class Passage:
    """Sections that are read together."""

    sections: list[Section]
    hits: list[Memory]  # its facts that bear on the question, best first
    score: float
    is_asked_for: bool  # the question asks for what its heading names

    @property
    def source(self) -> Source:
        return self.sections[0].source


@dataclass
class Choice:
    blocks: dict[Section, list[SourceBlock]] = field(default_factory=dict)  # the best passage's first
    left_out: set[int] = field(default_factory=set)  # the keys of the rows and items that have no room
    related: list[Passage] = field(default_factory=list)


def find_passages(question: str, hits: dict[Memory, float], sources: dict[int, Source]) -> list[Passage]:
    """The passages around these facts, best first."""
    topic = set(terms_of(question)) - {"know"}
    found = defaultdict(list)
    for fact in sorted(hits, key=lambda fact: -hits[fact]):
        sections, is_asked_for = _read_with(sources[fact.source.part_id].section_of(fact), topic)
        found[tuple(sections), is_asked_for].append(fact)
    passages = [
        Passage(list(sections), facts, _score([hits[fact] for fact in facts]), is_asked_for)
        for (sections, is_asked_for), facts in found.items()
    ]
    best = sorted(passages, key=lambda passage: -passage.score)[:MAX_RERANKED]
    for passage, logit in zip(best, _rerank(question, [_opening(passage) for passage in best]), strict=True):
        named = (set(terms_of(section.path[-1])) for section in passage.sections if section.path)
        passage.score += VERY_HEADING_BONUS * (topic in named) + BONUS_PER_LOGIT * min(logit, MAX_LOGIT)
    for passage in best:  # an older edition is never given without the newer
        passage.score = max(other.score for other in best if other is passage or _succeeds(passage, other))
    return sorted(best, key=lambda passage: -passage.score)


def _succeeds(newer: Passage, older: Passage) -> bool:
    is_same_place = newer.sections[0].inner_path == older.sections[0].inner_path
    return is_same_place and newer.source.is_later_edition_of(older.source)


def _score(relevances: list[float]) -> float:
    """A passage that keeps to the question outweighs one that touches it once."""
    best, second, *_ = [*relevances, MIN_PAGE_RELEVANCE]
    return (2 * best + second) / 3 + BONUS_PER_HIT * min(len(relevances), MAX_HITS_COUNTED)


def _opening(passage: Passage) -> str:
    """What the reranker reads of a passage: its best hit, under its headings and among its neighbours."""
    hit = passage.hits[0]
    section = passage.source.section_of(hit)
    start = max(section.heading.end, place_of(hit)[0] - RERANKED_LENGTH // 2)
    text = passage.source.text[start : min(section.end, start + RERANKED_LENGTH)]
    return f"{' › '.join(section.path)}: {plain_text(text)}"


def _read_with(section: Section, topic: set[str]) -> tuple[list[Section], bool]:
    """The sections that belong with this one, and whether their heading names the whole topic."""
    source = section.source
    if source.is_decision_record:
        # The rest of a decision record tells of what was before, or was only considered.
        first = [
            other for test in (is_status, is_decision) for other in source.sections if test(other.inner_path)
        ]
        rest = [other for other in source.sections if other.inner_path or other.length > MAX_DATE_LINE_LENGTH]
        return list(dict.fromkeys([*first, *rest])), False
    for depth in range(1, len(section.path) + 1):
        if topic and topic <= set(terms_of(" ".join(section.path[:depth]))):
            return [other for other in source.sections if other.path[:depth] == section.path[:depth]], True
    family = section.with_subsections() if section.inner_path else [section]
    return (family if sum(other.length for other in family) <= MAX_WHOLE_LENGTH else [section]), False


def choose(passages: list[Passage], best_score: float, room: int) -> Choice:
    """Give each main passage its answer, and then, while there is room, the rest of its sections."""
    floor = min(MIN_SHARE_OF_BEST * best_score, SUFFICIENT_SCORE)
    main = [passage for passage in passages if passage.score >= floor][:MAX_PASSAGES]
    load_facts({section for passage in main for section in passage.sections})
    choice, taken = Choice(), []
    for passage in main:
        core = {
            section: _around(section, passage, choice)
            for section in _core_of(passage)
            if section not in choice.blocks
        }
        if not choice.blocks and _size(core, choice) > room:
            core = _cut_to_fit(core, passage, choice, room)
        if (size := _size(core, choice)) <= room:
            choice.blocks |= core
            room -= size
            taken.append(passage)
    for passage in taken:
        for section in passage.sections:
            is_wanted = passage.is_asked_for or not set(passage.hits).isdisjoint(section.facts)
            rest = {section: blocks_of_section(section)} if is_wanted else {}
            growth = _size(rest, choice) - _size({section: choice.blocks.get(section, [])}, choice)
            if rest and growth <= room and (passage.is_asked_for or section.length <= MAX_WHOLE_LENGTH):
                choice.blocks |= rest
                room -= growth
    best_first = (section for passage in taken for section in passage.sections if section in choice.blocks)
    choice.blocks = {section: choice.blocks[section] for section in _by_chapter(list(best_first))}
    others = {passage.source: passage for passage in reversed(passages)}
    shown = {section.source for section in choice.blocks}
    choice.related = [
        passage for passage in passages if others[passage.source] is passage and passage.source not in shown
    ]
    del choice.related[MAX_LINKS:]
    return choice


def _by_chapter(sections: list[Section]) -> list[Section]:
    """Keep this order, but bring the sections of one chapter together, after its opening."""
    first: dict[tuple, int] = {}

    def place(section: Section) -> list[int]:
        paths = (section.path[:depth] for depth in range(len(section.path) + 1))
        return [first.setdefault((section.source, path), len(first)) for path in paths]

    return sorted(sections, key=place)


def _core_of(passage: Passage) -> list[Section]:
    """The sections without which a passage would mislead, or not answer."""
    decided = [section for section in passage.sections if is_decision(section.inner_path)]
    if passage.source.is_decision_record:
        wanted = [section for section in passage.sections if is_status(section.inner_path)] + decided
    else:
        wanted = passage.sections
    if sum(section.length for section in wanted) <= MAX_WHOLE_LENGTH:
        return wanted
    best = [section for section in wanted if not set(passage.hits[:3]).isdisjoint(section.facts)]
    return [
        section for section in wanted if section in best or section is wanted[0] or section in decided[:1]
    ]


def _around(section: Section, passage: Passage, choice: Choice) -> list[SourceBlock]:
    """A section's blocks. Of a long one, those with a hit and their neighbours, which may set a condition."""
    blocks, hits = blocks_of_section(section), set(passage.hits)
    for block in blocks:
        if block.is_jottings and not passage.is_asked_for:
            choice.left_out |= _other_entries(block, hits)
    if section.length <= MAX_WHOLE_LENGTH:
        return blocks
    answering = [at for at, block in enumerate(blocks) if not hits.isdisjoint(block.facts)] or [0]
    kept = [block for at, block in enumerate(blocks) if {at - 1, at, at + 1} & set(answering)]
    for block in kept:
        if len(block.facts) > MAX_WHOLE_FACTS:
            choice.left_out |= _other_entries(block, hits)
    return kept


def _other_entries(block: SourceBlock, hits: set[Memory]) -> set[int]:
    """The keys of a block's facts other than these, and than its lead-in."""
    return {fact.pk for fact in block.facts if fact not in hits and fact.is_lasting}


def _cut_to_fit(
    core: dict[Section, list[SourceBlock]], passage: Passage, choice: Choice, room: int
) -> dict[Section, list[SourceBlock]]:
    """Where even the best passage is too long: its blocks that answer best, or failing that, their hits."""
    rank = {fact: at for at, fact in enumerate(passage.hits)}
    blocks = [block for own in core.values() for block in own]
    kept: list[SourceBlock] = []
    for block in sorted(blocks, key=lambda block: min(rank.get(fact, len(rank)) for fact in block.facts)):
        hits = [fact for fact in passage.hits if fact in block.facts]
        while hits and not kept and _size({block.section: [block]}, choice) > room:
            choice.left_out |= _other_entries(block, set(hits))
            hits.pop()
        if (size := _size({block.section: [block]}, choice)) <= room:
            kept.append(block)
            room -= size
    return {section: [block for block in own if block in kept] for section, own in core.items()}


def _size(sections: dict[Section, list[SourceBlock]], choice: Choice) -> int:
    texts = [block.without(choice.left_out) for blocks in sections.values() for block in blocks]
    return sum(count_tokens(text) + 1 for text in texts) + HEADING_TOKENS * sum(map(bool, sections.values()))
