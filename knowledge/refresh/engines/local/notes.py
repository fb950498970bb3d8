"""Set out what chats and notes say: grouped by subject, what holds now first, and what was replaced last."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import partial
from itertools import groupby

import numpy as np

from knowledge.passages.blocks import Placed, SourceBlock, blocks_of_section
from knowledge.passages.evidence import MAX_NOTE_LENGTH
from knowledge.passages.quoting import day_of, own_words
from knowledge.passages.sections import Source, load_facts
from knowledge.refresh.engines.contract import DraftBlock
from knowledge.refresh.engines.local.setting import Setter, attribution, signed, under_heading
from knowledge.refresh.relevance import topic_terms
from memory.inference import embed, parse
from memory.models import Memory
from memory.text import rendering
from memory.text.segments import plain_text
from memory.text.terms import terms_of

MIN_TO_GROUP = 6  # fewer entries read well without headings
MIN_SUBJECT_COSINE = 0.3
LONG_AGO = datetime.min.replace(tzinfo=UTC)


def is_scattered(source: Source) -> bool:
    """Whether a source is a chat, a record or a short note, whose facts stand each on its own."""
    is_note = len(source.sections) == 1 and not source.title and len(source.text) <= MAX_NOTE_LENGTH
    return source.is_json or source.is_chat or is_note


def entries_for(facts: Iterable[Memory], sources: dict[int, Source]) -> list[SourceBlock]:
    """A block for each fact, in their order: its quote in a chat, and its whole paragraph in a note."""
    by_quote = defaultdict(list)
    for fact in facts:
        by_quote[fact.source.part_id, fact.span].append(fact)
    notes = {sources[part] for part, _ in by_quote if not (sources[part].is_json or sources[part].is_chat)}
    load_facts(source.sections[0] for source in notes)
    paragraphs = {
        fact: block
        for source in notes
        for block in blocks_of_section(source.sections[0])
        for fact in block.facts
    }
    entries = []
    for (part, _), same in by_quote.items():
        if sources[part] in notes:
            entries += [paragraphs[fact] for fact in same if fact in paragraphs]
        elif text := own_words(same[0], sources[part]):
            placed = [Placed(fact, 0, len(text)) for fact in same]
            entries.append(SourceBlock(sources[part].section_of(same[0]), text, placed))
    return list(dict.fromkeys(entries))


def said_at(entry: SourceBlock) -> datetime:
    return entry.facts[0].mentioned_at or LONG_AGO


def set_out_entries(entries: list[SourceBlock], setter: Setter, *, is_dated: bool) -> list[DraftBlock]:
    """These entries under their subjects, otherwise in their order.

    Those of a conversation with a title, such as a mail thread, stand under that, in the order said.
    """
    is_dated |= len({day_of(entry.facts[0]) for entry in entries}) > 1
    threads = defaultdict(list)
    for entry in entries:
        threads[entry.section.source.title].append(entry)
    drafts = []
    for subject, group in _by_subject(threads.pop("", []), setter.task.question):
        own = [draft for entry in group for draft in set_out_entry(entry, setter, is_dated=is_dated)]
        if subject:  # its words may be in any of them
            cited = [statement for draft in own for statement in draft.statements]
            naming = [one for one in cited if subject.casefold() in one.facts[0].quote.casefold()]
            own = [DraftBlock(rendering.heading(subject), naming or cited[:1]), *own]
        drafts += own
    for title, group in threads.items():
        in_order = sorted(group, key=lambda entry: (said_at(entry), entry.facts[0].span))
        own = [draft for entry in in_order for draft in set_out_entry(entry, setter, is_dated=is_dated)]
        drafts += under_heading(rendering.escape(title), 2, own)
    return drafts


def set_out_entry(entry: SourceBlock, setter: Setter, *, is_dated: bool) -> list[DraftBlock]:
    """A note's "yesterday", and anyone's "I", need their label to be understood."""
    needs_label = is_dated or any(fact.speaker or fact.occurred_start for fact in entry.facts)
    spoken = next((fact for fact in entry.facts if fact.speaker), entry.facts[0])
    return setter.set_out(entry, form=partial(signed, attribution(spoken) if needs_label else ""))


def set_out_replaced(entries: list[SourceBlock], setter: Setter) -> list[DraftBlock]:
    newest_first = sorted(entries, key=said_at, reverse=True)
    drafts = [draft for entry in newest_first for draft in set_out_entry(entry, setter, is_dated=True)]
    return under_heading("Earlier", 2, drafts)


def _by_subject(entries: list[SourceBlock], question: str) -> list[tuple[str, list[SourceBlock]]]:
    """Group entries that mean like things, under a noun that they share. The others come first, unnamed."""
    if len(entries) < MIN_TO_GROUP:
        return [("", entries)]
    texts = [plain_text(entry.text) for entry in entries]
    asked = set(topic_terms(question))
    nouns = [
        {
            " ".join(terms_of(token.text)): token.text
            for token in doc
            if token.pos_ in ("NOUN", "PROPN") and token.ent_type_ not in ("DATE", "TIME") and token.is_alpha
            if not set(terms_of(token.text)) <= asked
        }
        for doc in parse(texts)
    ]
    named: dict[int, str] = {}
    for cluster in _clusters(embed(texts)):
        counts = Counter(term for at in cluster for term in nouns[at])
        if counts and (common := counts.most_common(1)[0])[1] > 1:
            name = next(nouns[at][common[0]] for at in cluster if common[0] in nouns[at])
            named |= dict.fromkeys(cluster, name[:1].upper() + name[1:])
    first = {name: at for at, name in sorted(named.items(), reverse=True)} | {"": -1}
    order = sorted(range(len(entries)), key=lambda at: first[named.get(at, "")])
    return [(name, [entries[at] for at in run]) for name, run in groupby(order, lambda at: named.get(at, ""))]


def _clusters(vectors: np.ndarray) -> list[list[int]]:
    """Join the two most alike groups, for as long as their members are alike enough on average."""
    cosines, clusters = vectors @ vectors.T, [[at] for at in range(len(vectors))]
    while len(clusters) > 1:
        likeness, one, other = max(
            (cosines[np.ix_(clusters[one], clusters[other])].mean(), one, other)
            for other in range(len(clusters))
            for one in range(other)
        )
        if likeness < MIN_SUBJECT_COSINE:
            break
        clusters[one] += clusters.pop(other)
    return clusters
