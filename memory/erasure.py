"""Forgetting: erase a source, and its words from everything that was derived from it."""

from django.db.models import QuerySet

from banks.banks import writing
from memory import lifecycle
from memory.consolidation import flow
from memory.models import Document, Entity, Evidence, Fact, HistoryEntry, Memory


def delete_document(document: Document) -> int:
    """Returns how many facts it had."""
    with writing(document.bank) as change:
        facts = Fact.objects.filter(chunk__part__document=document)
        count = facts.valid().count()
        _erase(document, facts, change)
        document.delete()
    return count


def _erase(document: Document, facts: QuerySet[Memory], change: int) -> None:
    keys = list(facts.values_list("pk", flat=True))
    resting = set(Evidence.objects.filter(fact__in=keys).values_list("belief", flat=True))
    named = list(Entity.objects.filter(mentions__memory__in=keys).values_list("pk", flat=True))
    lifecycle.announce(document.bank, erased=keys)
    Memory.objects.filter(pk__in=keys).only("pk").delete()
    flow.settle(document.bank, resting, change, shaken=resting)
    HistoryEntry.objects.filter(belief__in=resting).update(previous_text="", text="")
    Entity.objects.filter(pk__in=named, mentions=None).delete()
