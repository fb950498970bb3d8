"""Choose the passages that answer a question, as many as the page has room for."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import groupby

from knowledge.passages.blocks import SourceBlock, blocks_of_section
from knowledge.passages.sections import Section, Source, load_facts, place_of
from knowledge.refresh.engines.local.people import mentioning
from knowledge.statements import MIN_PAGE_RELEVANCE
from memory.inference import count_tokens
from memory.inference.remembering import rerank
from memory.models import Memory
from memory.text.headings import is_decision, is_status
from memory.text.segments import plain_text
from memory.text.terms import terms_of

# A passage is given if it has this share of the best one's score, or this score and the reranker's consent.
# A lesser one gets a link.
MIN_SHARE_OF_BEST, SUFFICIENT_SCORE = 0.8, 0.95
LEADING_SHARE = 0.9  # from here, a passage is completed before a lesser one takes any room
VERY_HEADING_BONUS = 0.15  # for a heading that says what the question does, and no more
BONUS_PER_HIT, MAX_HITS_COUNTED = 0.015, 10
BONUS_PER_LOGIT, MAX_LOGIT = 0.02, 4.0
MIN_SECTIONS_OF_CHAPTER, BONUS_PER_SECTION = 3, 0.03
MAX_RERANKED, RERANKED_LENGTH = 16, 800
MAX_PASSAGES = 8
MAX_LINKS = 5
MAX_WHOLE_LENGTH = 3000  # characters; of a longer section, only the blocks around the answer are given
MAX_SHOWN_LENGTH = 6000  # of those blocks, the best first, even if all answer well
MAX_WHOLE_FACTS = 25  # of a longer list or table, only the rows that bear on the question
MAX_DATE_LINE_LENGTH = 40  # under a record's title; the page gives the date in the heading
HEADING_TOKENS = 15


@dataclass(eq=False)
class Passage:
    """Sections that are read together."""

    sections: list[Section]
    hits: list[Memory]  # its facts that bear on the question, best first
    score: float
    is_asked_for: bool  # the question asks for what its heading names
    is_mention: bool  # it only names, among other things, the person who is asked about
    is_doubtful: bool = False  # the reranker does not take it for an answer
    weak_hits: set[Memory] = field(default_factory=set)  # those far behind its best

    @property
    def source(self) -> Source:
        return self.sections[0].source


@dataclass
class Choice:
    blocks: dict[Section, list[SourceBlock]] = field(default_factory=dict)  # the best passage's first
    left_out: set[int] = field(default_factory=set)  # the keys of the rows and items that have no room
    related: list[Passage] = field(default_factory=list)


def find_passages(
    question: str, hits: dict[Memory, float], sources: dict[int, Source], *, is_about_person: bool
) -> list[Passage]:
    """The passages around these facts, best first."""
    topic = set(terms_of(question)) - {"know"}
    found = defaultdict(list)
    for fact in sorted(hits, key=lambda fact: -hits[fact]):
        section = sources[fact.source.part_id].section_of(fact)
        sections, is_asked_for = _read_with(section, topic)
        is_mention = is_about_person and not (is_asked_for or section.source.is_decision_record)
        found[(section,) if is_mention else tuple(sections), is_asked_for, is_mention].append(fact)
    passages = [
        Passage(list(sections), facts, _score([hits[fact] for fact in facts]), is_asked_for, is_mention)
        for (sections, is_asked_for, is_mention), facts in found.items()
    ]
    for passage in passages:
        floor = 0 if is_about_person or passage.is_asked_for else MIN_SHARE_OF_BEST * hits[passage.hits[0]]
        passage.weak_hits = {fact for fact in passage.hits if hits[fact] < floor}
    best = sorted(passages, key=lambda passage: -passage.score)[:MAX_RERANKED]
    for passage, logit in zip(best, rerank(question, [_opening(passage) for passage in best]), strict=True):
        named = (set(terms_of(section.path[-1])) for section in passage.sections if section.path)
        passage.score += VERY_HEADING_BONUS * (topic in named) + BONUS_PER_LOGIT * min(logit, MAX_LOGIT)
        passage.is_doubtful = logit < 0
    best = _with_whole_chapters(best)
    for passage in best:  # an older edition is never given without the newer
        passage.score = max(other.score for other in best if other is passage or _succeeds(passage, other))
    return sorted(best, key=lambda passage: -passage.score)


def _with_whole_chapters(passages: list[Passage]) -> list[Passage]:
    """Where several sections of a short chapter answer, the chapter does: a few would pass for all."""
    floor = min(
        MIN_SHARE_OF_BEST**2 * max((passage.score for passage in passages), default=0), SUFFICIENT_SCORE
    )
    by_chapter = defaultdict(list)
    for passage in passages:
        first = passage.sections[0]
        is_chosen_alone = not (passage.is_mention or passage.source.is_decision_record)
        if passage.score >= floor and len(first.inner_path) > 1 and is_chosen_alone:
            by_chapter[passage.source, first.path[:-1]].append(passage)
    for (source, path), own in by_chapter.items():
        sections = [section for section in source.sections if section.path[: len(path)] == path]
        if len(own) >= MIN_SECTIONS_OF_CHAPTER and sum(each.length for each in sections) <= MAX_SHOWN_LENGTH:
            hits = [fact for passage in own for fact in passage.hits]
            score = max(passage.score for passage in own) + BONUS_PER_SECTION * len(own)
            chapter = Passage(sections, hits, score, is_asked_for=True, is_mention=False)
            passages = [*(passage for passage in passages if passage not in own), chapter]
    return passages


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
    main = [
        passage
        for passage in passages
        if passage.is_mention
        or passage.score >= MIN_SHARE_OF_BEST * best_score
        or (passage.score >= SUFFICIENT_SCORE and not passage.is_doubtful)
    ][:MAX_PASSAGES]
    load_facts({section for passage in main for section in passage.sections})
    choice, taken = Choice(), []
    for _, group in groupby(main, lambda passage: passage.score >= LEADING_SHARE * best_score):
        taken += _take(list(group), choice, room - _size(choice.blocks, choice))
    best_first = (section for passage in taken for section in passage.sections if section in choice.blocks)
    choice.blocks = {section: choice.blocks[section] for section in _by_chapter(list(best_first))}
    others = {passage.source: passage for passage in reversed(passages)}
    shown = {section.source for section in choice.blocks}
    choice.related = [
        passage for passage in passages if others[passage.source] is passage and passage.source not in shown
    ]
    del choice.related[MAX_LINKS:]
    return choice


def _take(passages: list[Passage], choice: Choice, room: int) -> list[Passage]:
    """Add to a choice as much of these passages as there is room for. Returns those that it now has."""
    taken = []
    for passage in passages:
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
    for passage in (passage for passage in taken if not passage.is_mention):
        for section in passage.sections:
            is_wanted = passage.is_asked_for or not set(passage.hits).isdisjoint(section.facts)
            rest = {section: blocks_of_section(section)} if is_wanted else {}
            growth = _size(rest, choice) - _size({section: choice.blocks.get(section, [])}, choice)
            if rest and growth <= room and (passage.is_asked_for or section.length <= MAX_WHOLE_LENGTH):
                choice.blocks |= rest
                room -= growth
    return taken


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
    if passage.is_mention:
        blocks, others = mentioning(blocks, hits)
        choice.left_out |= others
        return blocks
    for block in blocks:
        if block.is_jottings and not passage.is_asked_for:
            choice.left_out |= _other_entries(block, hits)
    if section.length <= MAX_WHOLE_LENGTH:
        return blocks
    places = {fact: at for at, block in enumerate(blocks) for fact in block.facts}
    kept: dict[SourceBlock, int] = {}  # with their lengths
    for hit in [fact for fact in passage.hits if fact in places] or list(places)[:1]:
        at, length = places[hit], MAX_WHOLE_LENGTH if hit in passage.weak_hits else MAX_SHOWN_LENGTH
        if passage.is_asked_for or sum(kept.values()) < length:
            for block in (block for block in blocks[max(at - 1, 0) : at + 2] if block not in kept):
                if len(block.facts) > MAX_WHOLE_FACTS:
                    choice.left_out |= _other_entries(block, hits)
                kept[block] = len(block.without(choice.left_out))
    return [block for block in blocks if block in kept]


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
