"""Forgetting: erase a source, and its words from everything that was derived from it."""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from pydantic import Field

from banks import webhooks
from banks.access import audit
from banks.errors import Refusal
from banks.input.fields import Input
from banks.lock import writing
from banks.models import Bank
from memory import index
from memory.consolidation import control
from memory.erasure import masking, user_names
from memory.erasure.copies import copies_of
from memory.erasure.derived import erase
from memory.models import Document, Entity, Fact, Memory, RefusedText
from memory.queries.finding import find_memory
from memory.support.refusals import erase_refusals

Type = Literal["world", "experience", "observation", "opinion"]


class ErasureOptions(Input):
    include_copies: bool = Field(False, description="Also erase the same words under the same tags.")

    def copies(self, source: Memory | Document) -> list[Memory]:
        return copies_of(source) if self.include_copies else []


def delete_document(document: Document, copies: Sequence[Memory] = ()) -> int:
    """Erase a document, these copies of its facts, and all that rests on them. Counts the facts."""
    bank = document.bank
    with writing(bank) as change:
        facts = Fact.objects.filter(chunk__part__document=document)
        count = facts.valid().count()
        count += _erase_facts(bank, copies, change, also=list(facts.values_list("pk", flat=True)))
        erase_refusals(bank, documents=[document.pk])
        Document.objects.filter(pk=document.pk).delete()
        _forget_ids(bank, document.public_id)
    return count


def delete_memory(bank: Bank, public_id: str | UUID, copies: Sequence[Memory] = ()) -> int:
    """Erase a memory and these copies, and count them. A fact's words are masked in its document."""
    with writing(bank) as change:
        memory = find_memory(bank, public_id)
        if memory.profile_of_id:
            raise Refusal("A profile is made from observations. Erase their facts, and it follows.")
        if memory.is_fact:
            return _erase_facts(bank, [memory, *copies], change)
        return 1 + _erase_facts(bank, copies, change, also=[memory.pk])


def delete_memories(bank: Bank, of_type: Type | None) -> int:
    """Erase every memory of one type, or every memory, document and entity. Pages and settings stay."""
    if of_type == Memory.Type.OBSERVATION:
        return control.clear_observations(bank)
    with writing(bank) as change:
        memories = Memory.objects.filter(bank=bank, **({"type": of_type} if of_type else {}))
        if of_type in Memory.FACT_TYPES:
            return _erase_facts(bank, list(memories.only("pk")), change)
        keys = list(memories.values_list("pk", flat=True))
        erase(bank, keys, change)
        if not of_type:
            Document.objects.filter(bank=bank).delete()
            Entity.objects.filter(bank=bank).delete()
            RefusedText.objects.filter(bank=bank).delete()
            _forget_ids(bank, None)
        return len(keys)


def _erase_facts(bank: Bank, facts: Sequence[Memory], change: int, also: Sequence[int] = ()) -> int:
    """Mask these facts in their documents and erase them, with the memories whose keys are in `also`."""
    # Read again under the lock: copies are found before it is taken.
    plans = masking.plan(list(Fact.objects.filter(index.among([fact.pk for fact in facts])).with_source()))
    for plan in plans:
        plan.save(change)
    keys = [*also, *(fact.pk for plan in plans for fact in (*plan.erased, *plan.facts_reusing_words))]
    user_names.take_back(bank, user_names.names_given_by(keys), change, erased=keys)
    erase(bank, keys, change)
    return sum(len(plan.erased) for plan in plans)


def _forget_ids(bank: Bank, document_id: str | None) -> None:
    """Take a document's id, or all with None, from the audit log and webhooks: it may name a file."""
    audit.forget_document(bank.public_id, document_id)
    webhooks.forget_document(bank, document_id)
