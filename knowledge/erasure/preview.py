"""What erasing a memory, a document, all that carries some tags, or the whole bank would change.

It lives in `knowledge` because it lists pages, which `memory` cannot import.
"""

from collections.abc import Sequence
from typing import Literal
from uuid import UUID

from pydantic import BaseModel, Field

from banks.input import limits
from banks.models import Bank
from knowledge.erasure.redaction import blocks_citing, blocks_to_hide
from knowledge.erasure.tagged import Tagged, TaggedCounts
from knowledge.models import MentalModel
from knowledge.suggestions.names import nodes_named_from
from memory import index
from memory.erasure import derived, masking, user_names
from memory.models import Document, Fact, Memory
from memory.queries.citing import Quote, quote_of

Source = Memory | Document | Tagged | None


class AffectedBelief(BaseModel):
    id: UUID
    type: str
    is_profile: bool = Field(False, description="Of an entity: its main observations in one text.")
    text: str
    outcome: Literal["erased", "rebuilt"]


class AffectedPage(BaseModel):
    name: str
    page_id: str | None
    mental_model_id: str
    pinned_blocks: int = Field(
        description="Those that would be hidden until a curator answers their reviews."
    )
    loses_name: bool = Field(
        description="A suggested page that would be deleted, or renamed if a person edited it."
    )


class ErasurePreview(BaseModel):
    fact_count: int
    observation_count: int
    observations: list[AffectedBelief] = Field(
        description="Includes profiles and opinions; the first thousand."
    )
    pages: list[AffectedPage] = Field(description="Includes mental models that are not pages.")
    copy_count: int
    copies: list[Quote] = Field(
        description="The same words elsewhere, under the same tags; the first thousand."
    )
    tagged: TaggedCounts | None = Field(None, description="For an erasure by tags.")


def preview(bank: Bank, source: Source, copies: Sequence[Memory], *, include_copies: bool) -> ErasurePreview:
    """Work out what an erasure would change, and change nothing. With no source, it is the whole bank's."""
    keys = _keys_to_erase(bank, source, copies if include_copies else [])
    erasure = derived.ErasurePlan.of(keys)
    beliefs = Memory.objects.filter(index.among({*erasure.to_delete, *erasure.to_rebuild})).exclude(
        type__in=Memory.FACT_TYPES
    )
    return ErasurePreview(
        fact_count=Fact.objects.filter(index.among(keys)).count(),
        observation_count=beliefs.count(),
        observations=[
            AffectedBelief(
                id=belief.public_id,
                type=belief.type,
                is_profile=belief.profile_of_id is not None,
                text=belief.text,
                outcome="erased" if belief.pk in erasure.to_delete else "rebuilt",
            )
            for belief in beliefs.defer("embedding").order_by("pk")[: limits.MAX_LIST_ITEMS]
        ],
        pages=_affected_pages(bank, sorted(erasure.to_delete | user_names.losing_name(bank, keys)), source),
        tagged=source.counts() if isinstance(source, Tagged) else None,
        copy_count=len(copies),
        copies=[quote_of(copy) for copy in copies[: limits.MAX_LIST_ITEMS]],
    )


def _keys_to_erase(bank: Bank, source: Source, copies: Sequence[Memory]) -> list[int]:
    """The memories that go: the source's own, the copies, and the facts that masking their words reaches."""
    if isinstance(source, Tagged):
        return source.memory_keys()
    if isinstance(source, Memory):
        keys, masked = [source.pk], [source, *copies] if source.is_fact else list(copies)
    else:
        facts = (
            Fact.objects.filter(chunk__part__document=source) if source else Fact.objects.filter(bank=bank)
        )
        keys, masked = list(facts.values_list("pk", flat=True)), list(copies)
    return keys + [
        fact.pk for plan in masking.plan(masked) for fact in (*plan.erased, *plan.facts_reusing_words)
    ]


def _affected_pages(bank: Bank, erased: list[int], source: Source) -> list[AffectedPage]:
    blocks = blocks_citing(bank, erased)
    hidden = set(blocks_to_hide(blocks).values_list("revision__model", "public_id"))
    losing_name = {node.model_id for node in nodes_named_from(bank, erased) if node.model_id}
    models = MentalModel.objects.filter(bank=bank).order_by("name")
    if isinstance(source, Tagged):  # these go whole, and are counted apart
        models = models.exclude(source.condition)
    if source:
        models = models.filter(pk__in={*blocks.values_list("revision__model", flat=True), *losing_name})
    return [
        AffectedPage(
            name=name,
            page_id=page_id,
            mental_model_id=model_id,
            pinned_blocks=sum(model == key for model, _ in hidden),
            loses_name=key in losing_name,
        )
        for key, name, page_id, model_id in models.values_list("pk", "name", "page__public_id", "public_id")
    ]
