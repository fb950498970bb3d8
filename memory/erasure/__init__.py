"""Forgetting: erase a source, and its words from everything that was derived from it."""

from typing import Literal
from uuid import UUID

from banks.banks import writing
from banks.errors import Refusal
from banks.models import Bank
from memory.consolidation import control
from memory.erasure import masking
from memory.erasure.derived import erase
from memory.finding import find_memory
from memory.models import Document, Entity, Fact, Memory

Type = Literal["world", "experience", "observation", "opinion"]


def delete_document(document: Document) -> int:
    """Returns how many facts it had."""
    with writing(document.bank) as change:
        facts = Fact.objects.filter(chunk__part__document=document)
        count = facts.valid().count()
        erase(document.bank, list(facts.values_list("pk", flat=True)), change)
        Document.objects.filter(pk=document.pk).delete()
    return count


def delete_memory(bank: Bank, public_id: str | UUID) -> int:
    """Returns how many memories went. A fact takes its words in the document with it; a belief goes alone."""
    with writing(bank) as change:
        memory = find_memory(bank, public_id)
        if memory.profile_of_id:
            raise Refusal("A profile is made from observations. Erase their facts, and it follows.")
        if memory.is_fact:
            return _erase_facts(bank, [memory], change)
        erase(bank, [memory.pk], change)
        return 1


def delete_memories(bank: Bank, of_type: Type | None) -> int:
    """Every memory of one type; or every memory, document and entity. Pages and settings stay."""
    if of_type == Memory.Type.OBSERVATION:
        return control.clear_observations(bank)
    with writing(bank) as change:
        memories = Memory.objects.filter(bank=bank, **({"type": of_type} if of_type else {}))
        if of_type in Memory.FACT_TYPES:
            return _erase_facts(bank, list(memories.with_source()), change)
        keys = list(memories.values_list("pk", flat=True))
        erase(bank, keys, change)
        if not of_type:
            Document.objects.filter(bank=bank).delete()
            Entity.objects.filter(bank=bank).delete()
        return len(keys)


def _erase_facts(bank: Bank, facts: list[Memory], change: int) -> int:
    plans = masking.plan(facts)
    for plan in plans:
        plan.carry_out(change)
    erase(bank, [fact.pk for plan in plans for fact in (*plan.erased, *plan.borrowers)], change)
    return sum(len(plan.erased) for plan in plans)
