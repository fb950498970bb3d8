"""Write a page from whole passages: those that it was made of, or those that answer its question."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import takewhile

from django.db.models import Q

from knowledge.pages.revisions import SEE_ALSO
from knowledge.passages import evidence
from knowledge.passages.blocks import SourceBlock, blocks_of_section, heading_words
from knowledge.passages.quoting import day_of, link_to, name_of
from knowledge.passages.sections import Section, Source, load_facts, read_sources
from knowledge.refresh.engines.contract import DraftBlock, WritingTask
from knowledge.refresh.engines.local import choosing, notes
from knowledge.refresh.engines.local.people import facts_naming_person
from knowledge.refresh.engines.local.setting import Setter, labelled, under_heading
from knowledge.refresh.relevance import keys_by_entity, topic_terms
from knowledge.statements import Statement
from memory.index import among
from memory.inference import count_tokens
from memory.inference.remembering import rerank_chat
from memory.models import Memory
from memory.text import rendering
from memory.text.headings import is_status
from memory.text.terms import terms_of

MAX_ENTRIES = 40
# A fact from a chat or a note is given if it has this share of the best score, or this relevance.
MIN_ENTRY_SHARE, SUFFICIENT_RELEVANCE = 0.7, 0.8
ENTRY_LABEL_TOKENS = 12
MAX_LINES_READ = 200
SURE_ANSWER, MAX_BEHIND_BEST = 0.0, 6.0  # in the chat reranker's log odds

Blocks = dict[Section, list[SourceBlock]]


def write(task: WritingTask) -> list[DraftBlock]:
    if task.sections is not None:
        return _write_sections(task, task.sections)
    drafts, links = write_answer(task)
    return _within(task.max_tokens, [*drafts, *links])


def _write_sections(task: WritingTask, sections: list[Section]) -> list[DraftBlock]:
    """A page that was made of a document's sections has them all, under no limit."""
    load_facts(sections)
    blocks = {
        section: notes.entries_for(section.facts, {section.source.part.pk: section.source})
        if section.source.is_json
        else blocks_of_section(section)
        for section in sections
    }
    setter = Setter(task, (block for own in blocks.values() for block in own))
    drafts = []
    for source, own in _by_source(blocks).items():
        # The page's name says the headings that all its sections share, but not those of an appended text.
        paths = [section.path or (source.title,) * bool(source.title) for section in own]
        named = list(takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False)))
        depth = len(named) if source.title == sections[0].source.title else 0
        drafts += _set_out(own, setter, depth, 2, is_said_once=False)
    return drafts


def write_answer(task: WritingTask) -> tuple[list[DraftBlock], list[DraftBlock]]:
    """The blocks that answer a task's question, and those that link to what is only related."""
    hits = {
        fact: statement.relevance
        for statement in reversed(task.statements)
        if statement.is_relevant
        for fact in statement.own_facts
    }
    if naming := facts_naming_person(task.question, list(hits)):
        hits = {fact: hits[fact] for fact in hits if fact in naming}
    sources = read_sources(task.scope, Q(among({fact.source.part_id for fact in hits})))
    hits = {fact: hits[fact] for fact in hits if fact.source.part_id in sources}
    threads = {source for source in sources.values() if _is_thread_about(task.question, source)}
    in_pieces = {
        key for key, source in sources.items() if notes.is_scattered(source) and source not in threads
    }
    scattered = {fact: hits[fact] for fact in hits if fact.source.part_id in in_pieces}
    passages = choosing.find_passages(
        task.question,
        {fact: hits[fact] for fact in hits if fact not in scattered},
        sources,
        is_about_person=bool(naming),
    )
    best = max([*(passage.score for passage in passages), *scattered.values()], default=0)
    entries = _entries(task, scattered, sources, min(MIN_ENTRY_SHARE * best, SUFFICIENT_RELEVANCE))
    room = task.max_tokens - min(_size(entries), task.max_tokens // 2)
    choice = choosing.choose(passages, best, room)
    setter = Setter(task, [*entries, *(block for own in choice.blocks.values() for block in own)])
    setter.left_out = choice.left_out
    return _arrange(entries, choice.blocks, setter), _links(choice.related, task)


def _is_thread_about(question: str, source: Source) -> bool:
    """Such a conversation is given whole: its replies change what was said, and seldom name it again."""
    title = set(terms_of(source.title))
    return source.is_chat and bool(title) and title <= set(terms_of(question))


def _entries(
    task: WritingTask, hits: dict[Memory, float], sources: dict[int, Source], floor: float
) -> list[SourceBlock]:
    """The best facts' entries, each after what replaced it; about an entity, the newest first."""
    is_about_entity = frozenset(topic_terms(task.question)) in keys_by_entity(list(hits))
    wanted = list(hits) if is_about_entity else _to_the_point(task, [f for f in hits if hits[f] >= floor])
    lasting = [fact for fact in wanted if fact.is_lasting] or wanted
    best = sorted(lasting, key=lambda fact: (-hits[fact], -fact.pk))[:MAX_ENTRIES]
    others = evidence.other_evidence(task.scope, best)
    facts = [
        shown
        for fact in best
        for shown in (*(other.statement.own_facts[0] for other in others[fact.pk] if other.is_newer), fact)
    ]
    sources = sources | read_sources(
        task.scope, Q(among({fact.source.part_id for fact in facts} - sources.keys()))
    )
    facts = [
        fact for fact in facts if (source := sources.get(fact.source.part_id)) and notes.is_scattered(source)
    ]
    entries = notes.entries_for(dict.fromkeys(facts), sources)
    return sorted(entries, key=notes.said_at, reverse=True) if is_about_entity else entries


def _to_the_point(task: WritingTask, facts: list[Memory]) -> list[Memory]:
    """Without a chat's lines that answer far worse than its best: the speaker's name matches them all."""
    said = [fact for fact in facts if fact.speaker][:MAX_LINES_READ]
    logits = dict(zip(said, rerank_chat(task.question, [fact.text for fact in said]), strict=True))
    floor = min(SURE_ANSWER, max(logits.values(), default=0) - MAX_BEHIND_BEST)
    return [fact for fact in facts if logits.get(fact, floor) >= floor]


def _size(entries: list[SourceBlock]) -> int:
    return sum(count_tokens(entry.text) + ENTRY_LABEL_TOKENS for entry in entries)


def _arrange(entries: list[SourceBlock], blocks: Blocks, setter: Setter) -> list[DraftBlock]:
    """Notes that are newer than the documents, then the documents, older notes, and what was replaced."""
    by_source = _by_source(blocks)
    written = max((source.part.timestamp or notes.LONG_AGO for source in by_source), default=notes.LONG_AGO)
    replaced = [entry for entry in entries if all(map(setter.is_replaced, entry.facts))]
    newer = [entry for entry in entries if entry not in replaced and notes.said_at(entry) >= written]
    older = [entry for entry in entries if entry not in replaced and entry not in newer]
    days = {section.source: day_of(own[0].facts[0]) for section, own in blocks.items() if own}
    is_dated = len({*days.values(), *(day_of(entry.facts[0]) for entry in entries)}) > 1
    drafts = notes.set_out_entries(newer, setter, is_dated=is_dated or bool(blocks or replaced))
    for source in _newer_editions_first(by_source, setter):
        title = source.title or (name_of(source.part.document) if len(source.sections) == 1 else "")
        day = f" ({days[source]})" if (is_dated or source.is_decision_record) and days.get(source) else ""
        own = _set_out(by_source[source], setter, bool(source.title), 3 if title else 2)
        naming = [] if source.title else _naming(title, source.sections[0].facts)
        drafts += under_heading(title and rendering.escape(title + day), 2, own, naming)
    below = [draft for entry in older for draft in notes.set_out_entry(entry, setter, is_dated=is_dated)]
    drafts += under_heading("From notes and conversations", 2, below)
    return drafts + notes.set_out_replaced(replaced, setter)


def _naming(label: str, facts: list[Memory]) -> list[Statement]:
    """A fact for each word of a document's label. Erasing the last that has a word takes it off the label."""
    by_term = {term: fact for fact in facts for term in terms_of(fact.quote)} if label else {}
    return [Statement(by_term[term], [by_term[term]], 0) for term in terms_of(label) if term in by_term]


def _by_source(blocks: Blocks) -> dict[Source, Blocks]:
    by_source: dict[Source, Blocks] = defaultdict(dict)
    for section, own in blocks.items():
        by_source[section.source][section] = own
    return by_source


def _newer_editions_first(by_source: dict[Source, Blocks], setter: Setter) -> list[Source]:
    """The best source first, but after any that has its title and is newer, or that replaces a part of it."""

    def follows(source: Source, earlier: Source) -> bool:
        facts = [fact for own in by_source[earlier].values() for block in own for fact in block.facts]
        others = [other.statement for fact in facts for other in setter.others.get(fact.pk, [])]
        is_tied = any(fact.source.part == source.part for other in others for fact in other.own_facts)
        return (is_tied and source.is_later_than(earlier)) or source.is_later_edition_of(earlier)

    ordered: list[Source] = []
    for source in by_source:
        ordered.insert(
            next((at for at, other in enumerate(ordered) if follows(source, other)), len(ordered)), source
        )
    return ordered


def _set_out(
    blocks: Blocks, setter: Setter, depth: int, level: int, *, is_said_once: bool = True
) -> list[DraftBlock]:
    """One source's sections under their own headings, from `level` down. The first `depth` are left out."""
    drafts: list[DraftBlock] = []
    above: tuple[str, ...] = ()
    for section, own in blocks.items():
        if is_said_once and section.source.is_decision_record and is_status(section.inner_path) and own:
            drafts += setter.set_out(own[0], is_said_once=False, form=partial(labelled, section.path[-1]))
            drafts += [draft for block in own[1:] for draft in setter.set_out(block)]
            continue
        setter.noted.clear()  # a mark is understood only near its note
        body = [draft for block in own for draft in setter.set_out(block, is_said_once=is_said_once)]
        if not body:
            continue
        path = section.path
        for at in reversed(range(depth, len(path))):
            is_own_heading = own[0].text == f"**{heading_words(section).strip('*')}**" and at == len(path) - 1
            is_new = path[: at + 1] != above[: at + 1] or at == len(path) - 1  # an author may repeat one
            if is_new and not is_own_heading:
                body = under_heading(heading_words(section.ancestor(at + 1)), level + at - depth, body)
        drafts += body
        above = path
    return drafts


def _links(related: list[choosing.Passage], task: WritingTask) -> list[DraftBlock]:
    cited = evidence.statements_of(task.scope, (passage.hits[0] for passage in related))
    links: dict[str, Statement] = {}
    for passage in related:
        fact = passage.hits[0]
        path = passage.source.section_of(fact).path[: 1 if passage.source.is_decision_record else None]
        if path and not any(
            task.withheld.hides(replace(cited[fact.pk], facts=[hit])) for hit in passage.hits
        ):
            links.setdefault(link_to(fact, path), cited[fact.pk])
    block = DraftBlock("\n".join(f"- {link}" for link in links), list(links.values()))
    return under_heading(SEE_ALSO, 2, [block]) if links else []


def _within(room: int, drafts: list[DraftBlock]) -> list[DraftBlock]:
    """The blocks that fit, up to the first that does not: what follows may depend on it."""
    for at, draft in enumerate(drafts):
        room -= count_tokens(draft.text) + 1
        if room < 0:
            return drafts[:at]
    return drafts
