from uuid import UUID

from django.db.models import Count
from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import Paging, body, query
from banks.api.views import BankView, Deleted, Listing
from banks.input.fields import Input, Tags
from memory.consolidation import control
from memory.models import Memory
from memory.queries.finding import find_memory
from memory.scope import Scope


class ConsolidationRequest(Input):
    observation_scopes: list[Tags] | None = Field(None, description="Other scopes are consolidated as well.")


class ConsolidationReply(BaseModel):
    operation_id: UUID
    deduplicated: bool


class Recovered(BaseModel):
    retried_count: int


class ObservationScope(BaseModel):
    tags: list[str]
    count: int


class ScopeList(Listing):
    scopes: list[ObservationScope]


class Consolidate(BankView):
    @extend_schema(request=ConsolidationRequest, responses=ConsolidationReply)
    def post(self, request: Request) -> Response:
        """Queue consolidation of the facts that wait."""
        if request.stream and request.data is not None:  # the stock client may send a bare null
            body(request, ConsolidationRequest)
        operation, was_waiting = control.trigger(self.bank)
        return Response(ConsolidationReply(operation_id=operation.public_id, deduplicated=was_waiting))


class Recover(BankView):
    @extend_schema(request=None, responses=Recovered)
    def post(self, request: Request) -> Response:
        """Queue again the facts whose consolidation failed."""
        return Response(Recovered(retried_count=control.recover(self.bank)))


class Observations(BankView):
    @extend_schema(responses=Deleted)
    def delete(self, request: Request) -> Response:
        """Clear the observations, except those that a person ruled on."""
        message = "The observations are cleared, except those that a person ruled on."
        return Response(Deleted(message=message, deleted_count=control.clear_observations(self.bank)))


class ObservationsOfFact(BankView):
    @extend_schema(responses=Deleted)
    def delete(self, request: Request, memory_id: str) -> Response:
        """Build again the observations that rest on a fact."""
        return Response(
            Deleted(deleted_count=control.rebuild_observations_of(find_memory(self.bank, memory_id)))
        )


class Scopes(BankView):
    @extend_schema(responses=ScopeList)
    def get(self, request: Request) -> Response:
        """List the sets of tags under which there are observations."""
        wanted = query(request, Paging)
        observations = Scope(self.bank, types=(Memory.Type.OBSERVATION,)).memories().filter(profile_of=None)
        rows = observations.values("tags").annotate(count=Count("pk")).order_by("-count", "tags")
        return Response(ScopeList(scopes=list(wanted.of(rows)), **wanted.counts(rows)))


urlpatterns = [
    path("/consolidate", Consolidate.as_view()),
    path("/consolidation/recover", Recover.as_view()),
    path("/observations", Observations.as_view()),
    path("/observations/scopes", Scopes.as_view()),
    path("/memories/<memory_id>/observations", ObservationsOfFact.as_view()),
]
