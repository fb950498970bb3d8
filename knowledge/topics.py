"""What a bank is about: the subjects of its documents' titles and sections, and the things that it names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count

from memory.engines.local.points import CONCLUDES, DELIBERATES
from memory.inference import parse
from memory.models import Entity, Memory, Mention
from memory.scope import Scope
from memory.terms import STOP_WORDS, terms_of

MOST_TOPICS = 40
FACTS_READ = 20_000  # the newest
TITLES_READ = 500
ENTITIES_READ = 100
FEWEST_FACTS = 3
LONGEST_NAME = 5  # words
SAME_FACTS = 0.6  # the share of a topic's facts from which a greater topic has it covered
EVERYWHERE = 0.3  # the share of many documents from which a name is the setting, and no topic
MANY_DOCUMENTS = 10

TOPICS = "Topics"
FOLDERS = {
    Entity.Kind.PERSON: "People",
    Entity.Kind.ORGANISATION: "Organisations",
    Entity.Kind.PLACE: "Places",
}
# Words that say what sort of document or section it is, and not what it is about.
GENERIC = frozenset(
    terms_of(
        """about action agenda appendix architecture attendee background change consequence content context
        definition detail directory document faq general guide handbook infrastructure introduction item
        location management manual meeting minute misc new next note outline overview policy process proposal
        purpose question readme record scope step strategy structure sync update usage use weekly"""
    )
)


class Row(NamedTuple):
    key: int
    document: int
    headings: list[str]


@dataclass
class Topic:
    name: str
    folder: str = TOPICS
    facts: set[int] = field(default_factory=set)

    @cached_property
    def terms(self) -> set[str]:
        return set(terms_of(self.name))

    @property
    def question(self) -> str:
        return f"What do we know about {self.name}?"


def topics_of(scope: Scope) -> list[Topic]:
    """What authors put in headings comes before what they only mention."""
    facts = scope.memories().filter(type__in=Memory.FACT_TYPES, is_lasting=True, valid_until=None)
    newest = facts.order_by("-pk").values_list("pk", "chunk__part__document", "layout__headings")[:FACTS_READ]
    rows = [Row(key, document, headings or []) for key, document, headings in reversed(newest)]
    chosen: list[Topic] = []
    for candidates in (_sections(rows), _recurring(rows), _titles(rows), _entities(scope, rows)):
        for topic in sorted(candidates, key=lambda each: (-len(each.facts), each.name)):
            if len(topic.facts) >= FEWEST_FACTS and topic.terms - GENERIC and not _is_within(topic, chosen):
                chosen.append(topic)
    return chosen[:MOST_TOPICS]


def _is_within(topic: Topic, others: list[Topic]) -> bool:
    if any(each.terms == topic.terms for each in others):
        return True
    taken = set().union(*(each.facts for each in others))
    return topic.folder != FOLDERS[Entity.Kind.PERSON] and len(topic.facts & taken) >= SAME_FACTS * len(
        topic.facts
    )


def _sections(rows: list[Row]) -> Iterator[Topic]:
    """A handbook is a folder, and its chapters are pages. Headings that every document has are a form."""
    sections: dict[tuple[str, str], set[int]] = defaultdict(set)
    for row in rows:
        if len(row.headings) > 1:
            sections[row.headings[0], row.headings[1]].add(row.key)
    uses = Counter(heading.casefold() for _, heading in sections)
    chapters = defaultdict(list)
    for (title, heading), facts in sections.items():
        is_form = uses[heading.casefold()] > 2 or CONCLUDES.search(heading) or DELIBERATES.search(heading)
        if not is_form and _is_short(heading) and _is_short(title, 2 * LONGEST_NAME):
            chapters[title].append(Topic(_named(heading), _named(title), facts))
    sizes = Counter(title for title, _ in sections)
    for title, its in chapters.items():
        if len(its) >= max(3, 0.7 * sizes[title]):
            yield from its


def _recurring(rows: list[Row]) -> Iterator[Topic]:
    """Nouns, and pairs of them, that several titles have in common."""
    titled = _by_title(rows)
    found: dict[tuple[str, ...], dict[str, str]] = defaultdict(dict)  # how each title writes the phrase
    for title, doc in zip(titled, parse([_named(each) for each in titled]), strict=True):
        verbs = {token.text for token in doc[:1] if token.pos_ == "VERB"}
        words = [each for each in re.findall(r"[^\W\d][\w.+#]*\w", doc.text) if each not in verbs]
        for size in (1, 2):
            for phrase in (words[start : start + size] for start in range(len(words) - size + 1)):
                terms = tuple(terms_of(" ".join(phrase)))
                if not (set(terms) & GENERIC or any(each.lower() in STOP_WORDS for each in phrase)):
                    found[terms][title] = " ".join(phrase)
    for terms, written in found.items():
        has_fuller = any(set(terms) < set(other) and len(its) == len(written) for other, its in found.items())
        if 1 < len(written) <= max(4, EVERYWHERE * len(titled)) and not has_fuller:
            name = max(written.values(), key=lambda it: (len(it), sum(map(str.isupper, it[:3]))))
            yield Topic(_named(name), facts=set().union(*(titled[title] for title in written)))


def _titles(rows: list[Row]) -> Iterator[Topic]:
    for title, facts in _by_title(rows).items():
        if _is_short(title) and not re.search(r"\d{4}", _named(title)):
            yield Topic(_named(title), facts=facts)


def _entities(scope: Scope, rows: list[Row]) -> Iterator[Topic]:
    documents = {row.key: row.document for row in rows}
    mentions = Mention.objects.filter(
        bank=scope.bank, memory__gte=min(documents, default=0), memory__chunk__isnull=False
    )
    common = mentions.values("entity").annotate(count=Count("pk")).order_by("-count")[:ENTITIES_READ]
    named = defaultdict(set)
    found = mentions.filter(entity__in=[each["entity"] for each in common])
    for name, kind, fact in found.values_list("entity__name", "entity__kind", "memory"):
        if fact in documents:
            named[name, kind].add(fact)
    total = len(set(documents.values()))
    for (name, kind), facts in named.items():
        spread = len({documents[each] for each in facts})
        is_setting = kind != Entity.Kind.PERSON and total >= MANY_DOCUMENTS and spread > EVERYWHERE * total
        if _is_short(name) and not is_setting and (spread > 1 or total < MANY_DOCUMENTS):
            yield Topic(_named(name), FOLDERS.get(kind, TOPICS), facts)


def _by_title(rows: list[Row]) -> dict[str, set[int]]:
    titled = defaultdict(set)
    for row in rows:
        for title in row.headings[:1]:
            titled[title].add(row.key)
    return dict(sorted(titled.items(), key=lambda it: -len(it[1]))[:TITLES_READ])


def _is_short(text: str, words: int = LONGEST_NAME) -> bool:
    return 0 < len(_named(text).split()) <= words and len(text) <= 20 * words


def _named(text: str) -> str:
    """Without its number in a series."""
    text = re.sub(r"^\d+(?:\.\d+)*[.):]?\s+", "", text).strip(" :?")
    return text[:1].upper() + text[1:]
