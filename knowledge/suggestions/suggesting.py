"""The pages that a bank proposes: topics that it knows much about, and that no page covers."""

from collections import defaultdict
from dataclasses import dataclass

from pydantic import Field

from banks.errors import NotFound
from banks.input.fields import Id, Input
from banks.input.limits import MAX_LIST_ITEMS
from banks.lock import writing
from banks.models import Bank, Operation
from knowledge.models import Citation, Dismissal, Node
from knowledge.pages import tree
from knowledge.pages.editing import digest_of
from knowledge.suggestions.names import record_name_sources
from knowledge.suggestions.topics import STANDARD_FOLDERS, Topic, topics_of
from memory.index import among
from memory.models import Memory
from memory.scope import Scope
from memory.text.terms import terms_of

MIN_COVERED_SHARE = 0.6  # a page covers a topic if it cites at least this share of the topic's facts


class SuggestionSelection(Input):
    ids: list[Id] | None = Field(
        None, max_length=MAX_LIST_ITEMS, description="Omit to select every suggestion."
    )


@dataclass(frozen=True)
class Suggestion:
    id: str
    topic: Topic


def suggestions(bank: Bank) -> list[Suggestion]:
    """The pages to suggest, by folder. A page in the trash covers its topic too."""
    pages = Node.objects.filter(bank=bank, model__isnull=False)
    existing = [
        (set(terms_of(name)), question) for name, question in pages.values_list("name", "model__question")
    ]
    page_terms = [name | set(terms_of(question)) for name, question in existing]
    cited = defaultdict(set)
    citations = Citation.objects.filter(block__revision__in=pages.values("model__revision"))
    for revision, fact in citations.values_list("block__revision", "fact"):
        cited[revision].add(fact)
    dismissed = set(Dismissal.objects.filter(bank=bank).values_list("digest", flat=True))

    def is_covered(topic: Topic) -> bool:
        if any(topic.terms == name or topic.question == question for name, question in existing):
            return True
        is_named_by_a_page = any(topic.terms <= terms for terms in page_terms)
        share = max((len(topic.facts & facts) / len(topic.facts) for facts in cited.values()), default=0)
        return share >= MIN_COVERED_SHARE or (is_named_by_a_page and share > 0)

    topics = [topic for topic in topics_of(Scope(bank)) if _id_of(topic) not in dismissed]
    topics.sort(key=lambda topic: (topic.folder.casefold(), topic.name.casefold()))
    return [Suggestion(_id_of(topic), topic) for topic in topics if not is_covered(topic)]


def accept(bank: Bank, choice: SuggestionSelection) -> list[tuple[Node, Operation]]:
    """Create the pages, and the folders that they need."""
    chosen, created = _chosen_suggestions(bank, choice), []
    with writing(bank):
        for topic in (suggestion.topic for suggestion in chosen):
            if Memory.objects.filter(among(topic.facts)).count() < len(topic.facts):
                continue  # a source was erased since the topics were found
            folder = _folder_for(bank, topic)
            if not tree.nodes_of(bank).filter(parent=folder, name__iexact=topic.name).exists():
                page = tree.NewPage(name=topic.name, source_query=topic.question, parent_id=folder.public_id)
                created.append(tree.create_page(bank, page))
                record_name_sources(created[-1][0], topic.facts)  # so that erasing them erases the name
    return created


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
    offered = {suggestion.id: suggestion for suggestion in suggestions(bank)}
    if unknown := [key for key in choice.ids or [] if key not in offered]:
        raise NotFound(f"There is no suggestion {unknown[0]!r} in this bank now.")
    return [suggestion for key, suggestion in offered.items() if choice.ids is None or key in choice.ids]


def _id_of(topic: Topic) -> str:
    """A suggestion's id, made from its terms so that a dismissal outlasts a new spelling or folder."""
    return f"ks-{digest_of(' '.join(sorted(topic.terms)))[:32]}"
