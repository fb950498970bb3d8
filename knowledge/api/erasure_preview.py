"""What erasing a memory, a document or the whole bank would change. It is here because it names pages."""

from typing import Literal, Self
from uuid import UUID

from django.db.models import Q
from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, model_validator
from rest_framework.request import Request
from rest_framework.response import Response

from banks import limits
from banks.api.parsing import query
from banks.api.views import BankView
from banks.fields import Id, Input
from banks.models import Bank
from knowledge.models import Citation, MentalModel
from memory import index
from memory.erasure import derived, masking
from memory.finding import find_document, find_memory
from memory.models import Fact, Memory


class Target(Input):
    """With neither, the whole bank."""

    memory_id: Id | None = None
    document_id: Id | None = None

    @model_validator(mode="after")
    def _one_at_most(self) -> Self:
        if self.memory_id and self.document_id:
            raise ValueError("give memory_id or document_id, not both")
        return self


class AffectedBelief(BaseModel):
    id: UUID
    type: str
    text: str
    outcome: Literal["erased", "rebuilt"]


class AffectedPage(BaseModel):
    name: str
    page_id: str | None
    mental_model_id: str


class ErasurePreview(BaseModel):
    fact_count: int
    observation_count: int
    observations: list[AffectedBelief]  # with profiles and opinions; the first thousand
    pages: list[AffectedPage]  # with mental models that are not pages


def _erased_with(bank: Bank, target: Target) -> list[int]:
    if target.memory_id:
        memory = find_memory(bank, target.memory_id)
        plans = masking.plan([memory] if memory.is_fact else [])
        return [fact.pk for plan in plans for fact in (*plan.erased, *plan.borrowers)] or [memory.pk]
    facts = Fact.objects.filter(bank=bank)
    if target.document_id:
        facts = Fact.objects.filter(chunk__part__document=find_document(bank, target.document_id))
    return list(facts.values_list("pk", flat=True))


def preview(bank: Bank, target: Target) -> ErasurePreview:
    keys = _erased_with(bank, target)
    reach = derived.Reach.of(keys)
    beliefs = Memory.objects.filter(index.among({*reach.doomed, *reach.traces}), chunk=None)
    cited = Citation.objects.filter(Q(index.among(keys, "fact")) | Q(index.among(reach.doomed, "belief")))
    models = MentalModel.objects.filter(bank=bank)
    if target.memory_id or target.document_id:
        models = models.filter(pk__in=cited.values("block__revision__model"))
    return ErasurePreview(
        fact_count=Fact.objects.filter(index.among(keys)).count(),
        observation_count=beliefs.count(),
        observations=[
            AffectedBelief(
                id=each.public_id,
                type=each.type,
                text=each.text,
                outcome="erased" if each.pk in reach.doomed else "rebuilt",
            )
            for each in beliefs.defer("embedding").order_by("pk")[: limits.PAGE_SIZE]
        ],
        pages=[
            AffectedPage(name=name, page_id=page, mental_model_id=model)
            for name, page, model in models.order_by("name").values_list(
                "name", "page__public_id", "public_id"
            )
        ],
    )


class Preview(BankView):
    @extend_schema(responses=ErasurePreview)
    def get(self, request: Request) -> Response:
        """See what would go with a memory or a document, before erasing it."""
        return Response(preview(self.bank, query(request, Target)))


urlpatterns = [path("/erasure/preview", Preview.as_view())]
