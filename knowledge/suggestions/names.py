"""The name of a suggested page or folder comes from facts, so erasing them reaches the name."""

import re
from collections.abc import Iterable, Sequence

from django.db.models import Q, QuerySet

from banks.lock import needs_lock
from banks.models import Bank
from knowledge.models import Block, Citation, MentalModel, NameSource, Node
from knowledge.models.mental_models import question_about
from memory.index import among
from memory.models import Document, Memory
from memory.text.terms import terms_of

UNTITLED = "Untitled"


@needs_lock
def record_name_sources(node: Node, facts: Iterable[int]) -> None:
    """Link a page or folder to the facts that gave it its name."""
    rows = [NameSource(bank_id=node.bank_id, node=node, fact_id=fact) for fact in facts]
    NameSource.objects.bulk_create(rows, ignore_conflicts=True, batch_size=1000)


def nodes_named_from(bank: Bank, erased: Sequence[int]) -> dict[Node, set[str]]:
    """The pages, then the folders, that hold words which only these facts gave; each with those terms."""
    named = {}
    linked = NameSource.objects.filter(among(erased, "fact"), bank=bank).values("node")
    for node in Node.objects.filter(pk__in=linked).select_related("model").order_by("model", "pk"):
        sources = Memory.objects.filter(among(_facts_behind(node)))
        terms = _fact_terms(sources.filter(among(erased))) - _fact_terms(sources.exclude(among(erased)))
        if terms & (set(terms_of(node.name)) | _question_terms(node.model)):
            named[node] = terms
    return named


@needs_lock
def erase_names(bank: Bank, erased: Sequence[int]) -> None:
    """Delete what is named from these facts alone; rename it if a person's work is in it."""
    for node, terms in nodes_named_from(bank, erased).items():
        blocks = Block.with_hidden.filter(revision__model__page=node)
        is_misnamed = bool(terms & set(terms_of(node.name)))
        if is_misnamed and not (
            node.children.exists() or blocks.filter(~Q(author="") | Q(is_pinned=True)).exists()
        ):
            (node.model or node).delete()
            continue
        if is_misnamed:
            node.name = f"{UNTITLED} {node.public_id[-4:]}"
            node.save(update_fields=["name"])
        if model := node.model:
            model.name = node.name
            if terms & _question_terms(model):
                model.question = question_about(node.name)
            model.save(update_fields=["name", "question"])
    # What stays may rest on facts that came after it was named. They take the place of those that go.
    linked = NameSource.objects.filter(among(erased, "fact"), bank=bank).values("node")
    for node in Node.objects.filter(pk__in=linked):
        record_name_sources(node, _facts_behind(node))


def _facts_behind(node: Node) -> set[int]:
    """Those that it was named from, and those that it or its pages cite."""
    pages = MentalModel.objects.filter(Q(page=node) | Q(page__parent=node))
    cited = Citation.objects.filter(block__revision__in=pages.values("revision"))
    return {*node.name_sources.values_list("fact", flat=True), *cited.values_list("fact", flat=True)}


def _fact_terms(facts: QuerySet[Memory]) -> set[str]:
    """The terms of these facts, and of what else a name may come from: their headings and documents."""
    rows = facts.values_list("text", "speaker", "layout__headings")
    words = [word for text, speaker, headings in rows for word in (text, speaker, *(headings or []))]
    documents = Document.objects.filter(pk__in=facts.values("chunk__part__document"))
    words += [
        re.sub(r"[\W_]+", " ", f"{key} {title}") for key, title in documents.values_list("public_id", "title")
    ]
    return set(terms_of(" ".join(words)))


def _question_terms(model: MentalModel | None) -> set[str]:
    """The terms of a model's question, less those that every suggested question has."""
    return set(terms_of(model.question)) - set(terms_of(question_about(""))) if model else set()
