"""Find the facts that took words from an item being erased: an engine is shown the text before its own."""

from collections import defaultdict
from functools import cache

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from memory.models import Chunk, Fact, Memory, Part
from memory.text.additions import without_additions
from memory.text.terms import terms_of


def borrowers_of(erased: QuerySet[Part]) -> list[Memory]:
    """The facts of other items that have a word which these items have, and their own item has not."""
    going = Chunk.objects.filter(part__in=erased)
    beside = going.filter(part__document=OuterRef("part__document"), part__tags=OuterRef("part__tags"))
    follows = Exists(beside.filter(position=OuterRef("position") - 1))
    # A chunk that was kept when its document was replaced may have stood after any other.
    was_kept = Q(Exists(beside), created_at__lt=F("part__retained_at"))
    others = Chunk.objects.filter(part__document__in=erased.values("document")).exclude(part__in=erased)
    facts = list(
        Fact.objects.filter(chunk__in=others.filter(follows | was_kept)).with_source().order_by("pk")
    )
    erased_terms: dict[int, set[str]] = defaultdict(set)
    lenders = going.filter(part__document__in={fact.source.part.document_id for fact in facts})
    for document, text in lenders.values_list("part__document", "text"):
        erased_terms[document].update(terms_of(text))
    own_terms = cache(_terms_given_with)

    def borrows(fact: Memory) -> bool:
        said = set(terms_of(without_additions(fact.text, fact.quote)))
        said -= set(terms_of(f"{fact.speaker} {fact.borrowed_name}"))  # user_names.py takes a name back
        return bool((said & erased_terms[fact.source.part.document_id]) - own_terms(fact.source.part))

    return list(filter(borrows, facts))


def _terms_given_with(part: Part) -> set[str]:
    return set(terms_of(" ".join([part.text(), part.context, *part.metadata.values()])))
