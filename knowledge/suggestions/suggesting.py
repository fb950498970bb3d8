"""The pages that a bank proposes: its documents and entities that no page covers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from pydantic import Field

from banks.errors import NotFound, Refusal
from banks.input.fields import Id, Input
from banks.input.limits import MAX_LIST_ITEMS
from banks.lock import needs_lock, writing
from banks.models import Bank, Operation
from knowledge.models import Citation, Dismissal, Excerpt, Node
from knowledge.pages import tree
from knowledge.pages.editing import digest_of
from knowledge.pages.ordering import natural
from knowledge.passages.sections import digest_of_path
from knowledge.refresh.job import queue_refresh
from knowledge.suggestions.batches import document_batches
from knowledge.suggestions.names import record_name_sources
from knowledge.suggestions.topics import (
    MAX_PAGE_LENGTH,
    STANDARD_FOLDERS,
    Topic,
    document_topics,
    entity_topics,
    tell_apart,
    topic_of_sections,
)
from memory.index import among, totals
from memory.models import Document, Memory
from memory.scope import Scope
from memory.text.terms import terms_of

# A page covers a topic if it cites at least this share of the topic's facts.
MIN_DOCUMENT_SHARE, MIN_ENTITY_SHARE = 0.95, 0.6
FACTS_READ = 20_000  # a larger bank proposes documents with about this many facts at a time
FACTS_OF_AN_ENTITY = 500  # read in such a bank


class SuggestionSelection(Input):
    ids: list[Id] | None = Field(
        None, max_length=MAX_LIST_ITEMS, description="Omit to select every suggestion."
    )


@dataclass(frozen=True)
class Suggestion:
    id: str
    topic: Topic


class Suggestions(NamedTuple):
    items: list[Suggestion]  # by folder
    has_more: bool  # documents whose turn comes when these have been created or dismissed


def suggestions(bank: Bank) -> Suggestions:
    scope, coverage = Scope(bank), Coverage(bank)
    is_large = totals.fact_counts([bank])[bank.pk] > FACTS_READ
    batches: Iterator[list[int] | None] = (
        document_batches(bank, coverage.is_settled) if is_large else iter([None])
    )
    topics, offered = [], 0
    for batch in batches:
        topics += (found := document_topics(scope, batch))
        if (offered := offered + sum(topic.size for topic in found if coverage.lacks(topic))) >= FACTS_READ:
            break
    tell_apart(topics)
    in_documents = {fact for topic in topics for fact in topic.facts}
    topics += entity_topics(scope, in_documents, FACTS_OF_AN_ENTITY if is_large else None, coverage.citing)
    # Chapters sort by their first, and so keep their order.
    firsts = {topic.document or id(topic): topic.name for topic in reversed(topics)}
    topics.sort(key=lambda topic: (natural(topic.folder), natural(firsts[topic.document or id(topic)])))
    items = [Suggestion(_ids_of(topic)[0], topic) for topic in topics if coverage.lacks(topic)]
    return Suggestions(items, has_more=bool(next(batches, None)))


class Coverage:
    """What has a page, even in the trash, or has been dismissed."""

    def __init__(self, bank: Bank) -> None:
        pages = Node.objects.filter(bank=bank, model__isnull=False)
        asked = pages.filter(model__excerpts=None).values_list("name", "model__question", "model__revision")
        self.asked = [
            (set(terms_of(name)), set(terms_of(f"{name} {question}")), key) for name, question, key in asked
        ]
        shown = Excerpt.objects.filter(bank=bank, is_left_out=False)
        self.shown = set(shown.values_list("document", "section"))
        self.citing = defaultdict(set)
        citations = Citation.objects.filter(block__revision__in=pages.values("model__revision"))
        for revision, fact in citations.values_list("block__revision", "fact"):
            self.citing[fact].add(revision)
        self.dismissed = set(Dismissal.objects.filter(bank=bank).values_list("digest", flat=True))

    def lacks(self, topic: Topic) -> bool:
        if not self.dismissed.isdisjoint(_ids_of(topic)):
            return False
        cited = [self.citing[fact] for fact in topic.facts if fact in self.citing]
        if topic.document:
            is_shown = (topic.document.pk, digest_of_path(topic.sections[0])) in self.shown
            return not is_shown and len(cited) < MIN_DOCUMENT_SHARE * topic.size
        for name, terms, revision in self.asked:
            share = sum(revision in revisions for revisions in cited) / topic.size
            if topic.terms == name or share >= MIN_ENTITY_SHARE or (topic.terms <= terms and share):
                return False
        return True

    def is_settled(self, document: Document, length: int) -> bool:
        """Whether it is too short for chapters, and is shown or dismissed whole. No fact is read."""
        return length <= MAX_PAGE_LENGTH and not self.lacks(Topic("", "", set(), document, [()], unread=1))


def accept(bank: Bank, choice: SuggestionSelection) -> list[tuple[Node, Operation]]:
    """Create the pages, and the folders that they need."""
    chosen = _chosen_suggestions(bank, choice)
    with writing(bank):
        topics = (suggestion.topic for suggestion in chosen)
        return [
            _create_page(bank, topic) for topic in topics if _is_whole(topic) and not _has_page(bank, topic)
        ]


def create_document_page(
    bank: Bank,
    document: Document,
    sections: Iterable[Sequence[str]] = (),
    left_out: Iterable[Sequence[str]] = (),
) -> tuple[Node, Operation]:
    """Create a page that shows a document, or these sections of it, each given as its path of headings."""
    with writing(bank):
        topic = topic_of_sections(Scope(bank), document, [*map(tuple, sections)], [*map(tuple, left_out)])
        if topic is None:
            raise Refusal("There is nothing here to make a page of.")
        return _has_page(bank, topic) or _create_page(bank, topic)


def _is_whole(topic: Topic) -> bool:
    """Whether none of its sources has been erased since it was found."""
    return Memory.objects.filter(among(topic.facts)).count() == len(topic.facts)


def _has_page(bank: Bank, topic: Topic) -> tuple[Node, Operation] | None:
    """The page that a request just before this one made of the topic, with its refresh."""
    pages = tree.nodes_of(bank).filter(model__question=topic.question)
    for page in pages.filter(model__excerpts__document=topic.document).distinct():
        if dict(page.content.excerpts.values_list("section", "is_left_out")) == topic.excerpts:
            return page, queue_refresh(page.content)
    return None


@needs_lock
def _create_page(bank: Bank, topic: Topic) -> tuple[Node, Operation]:
    folder = _folder_for(bank, topic)
    taken = {
        name.casefold() for name in tree.nodes_of(bank).filter(parent=folder).values_list("name", flat=True)
    }
    names = (topic.name if number == 1 else f"{topic.name} ({number})" for number in count(1))
    name = next(name for name in names if name.casefold() not in taken)
    new = tree.NewPage(name=name, source_query=topic.question, parent_id=folder.public_id)
    page, operation = tree.create_page(bank, new)
    Excerpt.objects.bulk_create(
        Excerpt(
            bank=bank, model=page.content, document=topic.document, section=digest, is_left_out=is_left_out
        )
        for digest, is_left_out in topic.excerpts.items()
    )
    record_name_sources(page, topic.facts)  # so that erasing them erases the name
    return page, operation


def _folder_for(bank: Bank, topic: Topic) -> Node:
    folder = tree.nodes_of(bank).filter(parent=None, model=None, name__iexact=topic.folder).first()
    is_suggested = folder is None or folder.name_sources.exists()
    folder = folder or tree.create_folder(bank, tree.NewFolder(name=topic.folder))
    if is_suggested and topic.folder not in STANDARD_FOLDERS:
        record_name_sources(folder, topic.facts)
    return folder


def dismiss(bank: Bank, choice: SuggestionSelection) -> int:
    """Stop suggesting these pages. Returns how many."""
    rows = [Dismissal(bank=bank, digest=suggestion.id) for suggestion in _chosen_suggestions(bank, choice)]
    with writing(bank):
        return len(Dismissal.objects.bulk_create(rows, ignore_conflicts=True))


def _chosen_suggestions(bank: Bank, choice: SuggestionSelection) -> list[Suggestion]:
    offered = {suggestion.id: suggestion for suggestion in suggestions(bank).items}
    if unknown := [key for key in choice.ids or [] if key not in offered]:
        raise NotFound(f"There is no suggestion {unknown[0]!r} in this bank now.")
    return [suggestion for key, suggestion in offered.items() if choice.ids is None or key in choice.ids]


def _ids_of(topic: Topic) -> list[str]:
    """A suggestion's id, then those that it had, so that a dismissal outlasts a new name, title or folder."""
    known_by = [sorted(topic.terms)]
    if document := topic.document:
        section = digest_of_path(topic.sections[0])
        known_by = [[name, section] for name in (document.public_id, *document.former_ids)]
    return [f"ks-{digest_of(' '.join(words))[:32]}" for words in known_by]
