"""What a bank could have pages on: its documents, as their authors divided them, and whom it knows of."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, Q, Sum

from knowledge.models.mental_models import question_about
from knowledge.pages.links import INDEX_NAMES
from knowledge.passages.quoting import in_words
from knowledge.passages.sections import Path, Section, digest_of_path, read_sources
from memory.entities.listing import most_mentioned
from memory.index import among
from memory.models import Document, Entity, Memory, Mention
from memory.models.documents import GENERATED_ID
from memory.scope import Scope
from memory.text.headings import is_decision_record
from memory.text.terms import terms_of
from memory.text.times import spoken_day

MAX_PAGE_LENGTH = 24_000  # characters; a longer document has a page for each chapter
MIN_CHAPTER_LENGTH = 400  # a shorter chapter stays with the opening
MAX_UNDIVIDED_LENGTH = 300_000  # beyond this, text with no headings is data, and makes no page
MAX_NAME_LENGTH = 120
MIN_UNTITLED_FACTS = 8  # with no heading and fewer facts, it is a note
ENTITIES_READ = 60
MIN_ENTITY_FACTS = 3

DOCUMENTS, DECISIONS, PEOPLE = "Documents", "Decisions", "People"
FOLDER_BY_KIND: dict[str, str] = {
    Entity.Kind.PERSON: PEOPLE,
    Entity.Kind.ORGANISATION: "Organisations",
    Entity.Kind.PLACE: "Places",
    Entity.Kind.PRODUCT: "Products",
}
STANDARD_FOLDERS = {DOCUMENTS, DECISIONS, *FOLDER_BY_KIND.values()}  # any other is named after a document


class FactRow(NamedTuple):
    key: int
    speaker: str
    headings: Path
    kind: str


class Chapter(NamedTuple):
    path: Path
    left_out: list[Path]  # its subsections that have pages of their own
    length: int  # without those


class Naming(NamedTuple):
    """Where a fact that names an entity stands."""

    document: int
    headings: Path
    is_elsewhere: bool  # than in a document that makes a page
    speaker: str
    text: str


@dataclass
class Topic:
    name: str
    folder: str
    facts: set[int]
    document: Document | None = None  # with none, its page answers its question
    sections: list[Path] = field(default_factory=list)  # below the title; an empty path is the whole
    left_out: list[Path] = field(default_factory=list)  # those of its subsections that have their own pages
    unread: int = 0  # about how many facts it has beside `facts`

    @cached_property
    def terms(self) -> set[str]:
        return set(terms_of(self.name))

    @property
    def size(self) -> int:
        return len(self.facts) + self.unread

    @property
    def question(self) -> str:
        return question_about(self.name)

    @property
    def excerpts(self) -> dict[str, bool]:
        """Whether each section is left out, by its digest."""
        return {digest_of_path(path): path in self.left_out for path in (*self.sections, *self.left_out)}


def document_topics(scope: Scope, keys: list[int] | None) -> list[Topic]:
    """The topics of these documents, or of all."""
    rows = _facts_by_document(scope, Q() if keys is None else Q(among(keys, "chunk__part__document")))
    readable = [
        key for key, own in rows.items() if len(own) >= MIN_UNTITLED_FACTS or any(row.headings for row in own)
    ]
    alone = Memory.objects.filter(
        among([own[0].key for own in rows.values() if len(own) == 1 and own[0].headings])
    )
    # One sentence with a link only says where the real document is.
    pointers = set(alone.filter(chunk__text__contains="](").values_list("chunk__part__document", flat=True))
    length = Sum("parts__length", filter=Q(parts__is_retired=False))
    topics = []
    for document in (
        Document.objects.filter(among(set(readable) - pointers)).annotate(length=length).order_by("pk")
    ):
        if _is_written_for_readers(document, rows[document.pk]):
            whole = _whole(document, rows[document.pk])
            topics += (
                _divided(scope, whole, rows[document.pk]) if document.length > MAX_PAGE_LENGTH else [whole]
            )
    return topics


def topic_of_sections(
    scope: Scope, document: Document, paths: list[Path], left_out: list[Path]
) -> Topic | None:
    """The topic of a document, or of the sections under these full paths. None if they hold no fact."""
    rows = _facts_by_document(scope, Q(chunk__part__document=document))[document.pk]
    topic = _whole(document, rows)
    titles = {source.title for source in read_sources(scope, Q(document=document)).values()}
    if paths:
        topic.facts = {row.key for row in rows if any(row.headings[: len(path)] == path for path in paths)}
        inner = {path: path[1:] if path and path[0] in titles else path for path in (*paths, *left_out)}
        topic.sections = [inner[path] for path in paths]
        topic.left_out = [inner[path] for path in left_out if inner[path]]
        if all(topic.sections):
            more = " and more" if len(paths) > 1 else ""
            topic.name = _shortened(f"{topic.name}: {topic.sections[0][-1]}{more}")
    return topic if topic.facts else None


def _facts_by_document(scope: Scope, condition: Q) -> dict[int, list[FactRow]]:
    facts = scope.memories().filter(condition, type__in=Memory.FACT_TYPES).order_by("pk")
    columns = facts.values_list("chunk__part__document", "pk", "speaker", "layout__headings", "layout__kind")
    rows = defaultdict(list)
    for document, key, speaker, headings, kind in columns:
        rows[document].append(FactRow(key, speaker, tuple(headings or ()), kind or ""))
    return rows


def _is_written_for_readers(document: Document, rows: list[FactRow]) -> bool:
    """Whether it has a name, and is neither a chat nor a record of data."""
    if document.title:
        return True
    is_chat = 2 * sum(bool(row.speaker) for row in rows) > len(rows)
    is_data = all(row.kind == "field" for row in rows)
    return not (is_chat or is_data) and bool(_title(rows) or not GENERATED_ID.match(document.public_id))


def _title(rows: list[FactRow]) -> str:
    tops = {row.headings[0] for row in rows if row.headings}
    has_opening = any(not row.headings and row.kind != "field" for row in rows)
    return tops.pop() if len(tops) == 1 and not has_opening else ""


def _whole(document: Document, rows: list[FactRow]) -> Topic:
    """A document as one topic, in the folder that its file was in."""
    path = PurePosixPath(document.public_id)
    folders = [part for part in path.parts[:-1] if re.search(r"\w", part) and not part.endswith(":")]
    is_record = bool(_title(rows)) and is_decision_record([row.headings[1:] for row in rows])
    folder = in_words(folders[-1]) if folders else DECISIONS if is_record else DOCUMENTS
    file_name = in_words(folders[-1] if folders and path.stem.lower() in INDEX_NAMES else path.stem)
    # The first of several top headings is a chapter's, unless the file is named after it.
    tops = {row.headings[0] for row in rows if row.headings}
    is_chapter = document.title in tops and len(tops) > 1
    is_named_after = set(terms_of(file_name)) <= set(terms_of(document.title))
    is_named_after |= re.sub(r"\W", "", document.title).casefold() in re.sub(r"\W", "", file_name).casefold()
    is_chapter &= not (GENERATED_ID.match(path.name) or is_named_after)
    name = ("" if is_chapter else document.title) or _title(rows) or file_name
    opening = name.partition(" ")[0]  # "git-log" and "config.yml" are spelt so
    name = name[0].upper() + name[1:] if opening.islower() and opening.isalpha() else name or document.label
    return Topic(_shortened(name), _shortened(folder), {row.key for row in rows}, document, [()])


def _shortened(name: str) -> str:
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[: MAX_NAME_LENGTH - 1].rstrip()}…"


def _divided(scope: Scope, whole: Topic, rows: list[FactRow]) -> list[Topic]:
    """A long document's chapters, in a folder of its name."""
    sources = read_sources(scope, Q(document=whole.document)).values()
    sections = [section for source in sources if not source.is_json for section in source.sections]
    has_title, topics = any(source.title for source in sources), []
    by_path = defaultdict(set)
    for row in rows:
        by_path[row.headings[has_title:]].add(row.key)
    pages = _chapters(sections, ())
    namesakes = Counter(page.path[-1:] for page in pages)
    for path, chapters, _ in pages:
        inside = [inner for inner in by_path if inner[: len(path)] == path]
        own = [inner for inner in inside if not any(inner[: len(other)] == other for other in chapters)]
        facts = {key for inner in own for key in by_path[inner]}
        chapter = ", ".join(path if namesakes[path[-1:]] > 1 else path[-1:])
        name = _shortened(f"{whole.name}: {chapter}") if path else whole.name
        topics += [Topic(name, whole.name, facts, whole.document, [path], chapters)] if facts else []
    return [whole] if [topic.sections for topic in topics] == [[()]] else topics


def _chapters(sections: list[Section], path: Path) -> list[Chapter]:
    """The pages that these sections make. An opening that is too short for one takes in what follows it."""
    below = defaultdict(list)
    for section in sections:
        below[section.inner_path[: len(path) + 1]].append(section)
    lengths = {inner: sum(section.length for section in own) for inner, own in below.items()}
    is_long = sum(lengths.values()) > MAX_PAGE_LENGTH
    marked = [inner for inner, own in below.items() if inner != path and own[0].heading.is_marked]
    chapters = [inner for inner in marked if is_long and lengths[inner] >= MIN_CHAPTER_LENGTH]
    pages = [page for inner in chapters for page in _chapters(below[inner], inner)]
    rest = [section for inner in below if inner not in chapters for section in below[inner]]
    length = sum(len(own.source.text[own.heading.end : own.end].strip()) for own in rest)
    while 0 < length < MIN_CHAPTER_LENGTH and pages and pages[0].path in chapters:
        following = pages.pop(0)
        chapters = [inner for inner in chapters if inner != following.path] + following.left_out
        length += following.length
    return [Chapter(path, chapters, length), *pages] if length <= MAX_UNDIVIDED_LENGTH else pages


def tell_apart(topics: list[Topic]) -> None:
    """Add to a name that several documents share the first of these that differs: folder, day, file."""
    namesakes = defaultdict(list)
    for topic in topics:
        namesakes[topic.name.casefold()].append(topic)
    for group in (group for group in namesakes.values() if len(group) > 1):
        documents = [topic.document for topic in group if topic.document]
        times = [document.current_parts()[0].written_at for document in documents]
        options = (
            [topic.folder for topic in group],
            [spoken_day(time) if time else "" for time in times],
            [GENERATED_ID.sub(r"\1", document.public_id)[-MAX_NAME_LENGTH // 2 :] for document in documents],
        )
        marks = next((own for own in options if all(own) and max(Counter(own).values()) == 1), options[-1])
        for topic, mark in zip(group, marks, strict=True):
            topic.name = f"{topic.name} ({mark})"


def entity_topics(
    scope: Scope, in_documents: set[int], limit: int | None, cited: Collection[int]
) -> Iterator[Topic]:
    """The entities mentioned most, of those whose kind is sure. Each has `limit` facts, and those `cited`.

    A thing that only documents name is well served by their pages.
    """
    sure = Entity.objects.filter(bank=scope.bank, kind__in=FOLDER_BY_KIND)
    common = most_mentioned(scope.bank).filter(entity__in=sure.values("pk"))
    counts = dict(common.values_list("entity", "count")[:ENTITIES_READ])
    lasting = scope.memories_for_pk_lookup().filter(type__in=Memory.FACT_TYPES, is_lasting=True)
    mentions = Mention.objects.filter(entity=OuterRef("pk")).order_by("memory").values("memory")
    entities = sure.filter(pk__in=counts).annotate(
        first=ArraySubquery(mentions[:limit]), cited=ArraySubquery(mentions.filter(among(cited, "memory")))
    )
    keys = {entity: {*entity.first, *entity.cited} for entity in entities}
    rows = lasting.filter(among(set().union(*keys.values()))).values_list(
        "pk", "chunk__part__document", "chunk__part__document__title", "layout__headings", "speaker", "text"
    )
    namings = {
        key: Naming(document, tuple(headings or ()), not (title or key in in_documents), speaker, text)
        for key, document, title, headings, speaker, text in rows
    }
    topics: dict[tuple[str, str], Topic] = {}
    for entity, own in keys.items():
        facts = own & namings.keys()
        name, folder = _shortened(entity.name), FOLDER_BY_KIND[entity.kind]
        topic = topics.setdefault((name, folder), Topic(name, folder, set()))
        topic.facts |= facts
        topic.unread += 0 if limit is None or len(entity.first) < limit else counts[entity.pk] - len(facts)
    for topic in topics.values():
        named = [namings[key] for key in topic.facts]
        counted = named if topic.folder == PEOPLE else [naming for naming in named if naming.is_elsewhere]
        if len(counted) >= MIN_ENTITY_FACTS and _is_worth_gathering(topic.name, counted):
            yield topic


def _is_worth_gathering(name: str, named: list[Naming]) -> bool:
    """Whether a page on a name would add to the documents' pages, which have each section whole.

    One word in one document is as often a character in an example, a code name or half of a name.
    """
    sure = [naming for naming in named if name.split()[-1] in naming.text]  # any John may be another
    places = {(naming.document, naming.headings if " " in name else ()) for naming in sure}
    return (len(places) > 1 and not name.islower()) or any(
        naming.is_elsewhere or naming.speaker for naming in named
    )
