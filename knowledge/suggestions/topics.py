"""What a bank is about: the subjects of its documents' titles and chapters, and the things that it names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count

from memory.models import Entity, Memory, Mention
from memory.scope import Scope
from memory.text.headings import CONCLUDES, generic_terms, subject_at, unnumbered
from memory.text.terms import STOP_WORDS, terms_of

MAX_TOPICS = 60
FACTS_READ = 20_000  # the newest
ENTITIES_READ = 100
MIN_FACTS = 3
MIN_CHAPTERS = 3
MAX_NAME_WORDS = 5
MIN_COVERED_SHARE = 0.6  # of a topic's facts: from here, larger topics already cover it
MAX_DOCUMENT_SHARE = 0.3  # a name in more of the documents than this is background, and no topic
MANY_DOCUMENTS = 10  # in a smaller bank, that share says little

TOPICS, DECISIONS, PEOPLE = "Topics", "Decisions", "People"
FOLDER_BY_KIND: dict[str, str] = {
    Entity.Kind.PERSON: PEOPLE,
    Entity.Kind.ORGANISATION: "Organisations",
    Entity.Kind.PLACE: "Places",
}
STANDARD_FOLDERS = {TOPICS, DECISIONS, *FOLDER_BY_KIND.values()}  # any other is named after a document
# A title in the imperative is about its object. spaCy cannot tell: it takes "Terraform" for a verb.
IMPERATIVE_TITLE = re.compile(
    r"^(?:add|adopt|centrali[sz]e|combine|drop|merge|migrate|move|record|remove|replace|retire|split|switch|"
    r"transfer|upgrade|use) (?:(?:the|an?|to) )?(.+?)(?: (?:away|as|by|for|from|instead|into|to|with) .*)?$",
    re.IGNORECASE,
)


class FactRow(NamedTuple):
    key: int
    document: int
    speaker: str
    headings: list[str]


@dataclass
class Topic:
    name: str
    folder: str
    facts: set[int]

    @cached_property
    def terms(self) -> set[str]:
        return set(terms_of(self.name))

    @property
    def question(self) -> str:
        return question_about(self.name)


def question_about(name: str) -> str:
    return f"What do we know about {name}?"


def topics_of(scope: Scope) -> list[Topic]:
    """Find a bank's topics. What authors put in headings comes before what they only mention."""
    facts = scope.memories().filter(type__in=Memory.FACT_TYPES, is_lasting=True, valid_until=None)
    newest = facts.order_by("-pk").values_list("pk", "chunk__part__document", "speaker", "layout__headings")
    rows = [
        FactRow(key, document, speaker, headings or [])
        for key, document, speaker, headings in newest[:FACTS_READ]
    ][::-1]
    by_title = defaultdict(list)
    for row in rows:
        for title in row.headings[:1]:
            by_title[unnumbered(title)].append(row)
    decision_facts = {
        row.key for title_rows in by_title.values() if _is_decision_record(title_rows) for row in title_rows
    }
    chosen: list[Topic] = []
    covered: set[int] = set()
    for candidates in (
        _chapter_topics(by_title),
        _recurring_topics(by_title),
        _title_topics(by_title),
        _entity_topics(scope, rows, decision_facts),
    ):
        for topic in sorted(candidates, key=lambda topic: (-len(topic.facts), topic.name)):
            is_covered = len(topic.facts & covered) >= MIN_COVERED_SHARE * len(topic.facts)
            is_new = topic.folder == PEOPLE or not is_covered
            is_named = topic.terms - generic_terms() and all(other.terms != topic.terms for other in chosen)
            if is_new and is_named and len(topic.facts) >= MIN_FACTS and len(chosen) < MAX_TOPICS:
                chosen.append(topic)
                covered |= topic.facts
    return chosen


def _chapter_topics(by_title: dict[str, list[FactRow]]) -> Iterator[Topic]:
    """A handbook is a folder, and its chapters are pages. Like chapters of other documents join them."""
    facts: dict[str, set[int]] = defaultdict(set)
    books: dict[str, dict[str, str]] = defaultdict(dict)
    for title, rows in by_title.items():
        for row in rows:
            if subject_at(row.headings) and _is_short(name := unnumbered(row.headings[1])):
                facts[name.casefold()].add(row.key)
                books[title][name.casefold()] = name
    for title, chapters in sorted(books.items(), key=lambda book: -len(book[1])):
        if len(chapters) >= MIN_CHAPTERS and not _is_decision_record(by_title[title]):
            folder = title if _is_short(title) and not _is_dated(title) else TOPICS
            yield from (Topic(name, folder, facts[key]) for key, name in chapters.items())


def _recurring_topics(by_title: dict[str, list[FactRow]]) -> Iterator[Topic]:
    """Words, and pairs of them, that the titles of several documents are about."""
    heads: dict[tuple[str, ...], set[int]] = defaultdict(set)  # the documents where it ends a noun phrase
    facts: dict[tuple[str, ...], set[int]] = defaultdict(set)  # of the documents with it in their title
    names = defaultdict(list)
    for title, rows in by_title.items():
        for phrase, is_head in [] if _is_dated(title) else _phrases(title):
            terms = tuple(terms_of(phrase))
            facts[terms] |= {row.key for row in rows}
            heads[terms] |= {row.document for row in rows if is_head}
            names[terms].append(phrase)
    max_documents = max(MANY_DOCUMENTS / 2, MAX_DOCUMENT_SHARE * len(by_title))
    for terms, documents in heads.items():
        if 1 < len(documents) <= max_documents:
            name = max(
                names[terms], key=lambda spelling: (len(spelling), sum(map(str.isupper, spelling[:3])))
            )
            # Between a pair and its last word, with the same facts, the pair is the better name.
            fuller = (other for other in heads if other[1:] == terms and heads[other] == documents)
            if not any(fuller):
                yield Topic(unnumbered(name), TOPICS, facts[terms])


def _phrases(title: str) -> Iterator[tuple[str, bool]]:
    """A title's words and pairs of words, each with whether it ends a noun phrase."""
    words = re.findall(r"[^\W\d][\w.+#]*\w", title)[bool(IMPERATIVE_TITLE.match(title)) :]
    is_meaningful = [
        word.lower() not in STOP_WORDS | {"instead"} and not set(terms_of(word)) & generic_terms()
        for word in words
    ]
    for end in range(1, len(words) + 1):
        for start in range(max(0, end - 2), end):
            if all(is_meaningful[start:end]):
                yield " ".join(words[start:end]), not any(is_meaningful[end : end + 1])


def _title_topics(by_title: dict[str, list[FactRow]]) -> Iterator[Topic]:
    for title, rows in by_title.items():
        name = unnumbered(IMPERATIVE_TITLE.sub(r"\1", title))
        if _is_short(name) and not _is_dated(name):
            yield Topic(name, DECISIONS if _is_decision_record(rows) else TOPICS, {row.key for row in rows})


def _entity_topics(scope: Scope, rows: list[FactRow], decision_facts: set[int]) -> Iterator[Topic]:
    """The entities mentioned most. In `decision_facts`, what is taken for a person is mostly a system."""
    documents, speakers = {row.key: row.document for row in rows}, {row.speaker for row in rows}
    mentions = Mention.objects.filter(bank=scope.bank, memory__gte=min(documents, default=0))
    common = (
        mentions.values("entity").annotate(count=Count("pk")).order_by("-count", "entity")[:ENTITIES_READ]
    )
    named = defaultdict(set)
    common_mentions = mentions.filter(entity__in=[row["entity"] for row in common])
    for name, kind, fact in common_mentions.values_list("entity__name", "entity__kind", "memory"):
        if fact in documents:
            named[name, PEOPLE if name in speakers else FOLDER_BY_KIND.get(kind, TOPICS)].add(fact)
    total = len(set(documents.values()))
    for (name, kind_folder), facts in named.items():
        folder = TOPICS if 2 * len(facts & decision_facts) > len(facts) else kind_folder
        document_count = len({documents[fact] for fact in facts})
        is_topic = (
            total < MANY_DOCUMENTS or folder == PEOPLE or 1 < document_count <= MAX_DOCUMENT_SHARE * total
        )
        if is_topic and _is_short(name):
            yield Topic(unnumbered(name), folder, facts)


def _is_decision_record(rows: list[FactRow]) -> bool:
    return any(CONCLUDES.fullmatch(heading) for row in rows for heading in row.headings[1:2])


def _is_short(name: str) -> bool:
    return 0 < len(name.split()) <= MAX_NAME_WORDS and len(name) <= 20 * MAX_NAME_WORDS


def _is_dated(name: str) -> bool:
    return bool(re.search(r"\b(?:19|20)\d\d\b", name))
