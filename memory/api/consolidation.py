from typing import Any
from uuid import UUID

from django.db.models import Count
from pydantic import BaseModel, Field, model_validator

from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.views import BankView, Deleted, Listing, endpoint
from banks.input.fields import Input, Tags
from memory.consolidation import control
from memory.models import Memory
from memory.queries.finding import find_memory
from memory.scope import Scope


class ConsolidationRequest(Input):
    observation_scopes: list[Tags] | None = Field(None, description="Other scopes are consolidated as well.")

    @model_validator(mode="before")
    @classmethod
    def _null_is_empty(cls, given: Any) -> Any:
        return {} if given is None else given  # the stock client may send a bare null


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
    @endpoint(Rank.CURATOR)
    def post(self, body: ConsolidationRequest) -> ConsolidationReply:
        """Queue consolidation of the facts that wait."""
        operation, was_waiting = control.trigger(self.bank)
        return ConsolidationReply(operation_id=operation.public_id, deduplicated=was_waiting)


class Recover(BankView):
    @endpoint(Rank.CURATOR)
    def post(self) -> Recovered:
        """Queue again the facts whose consolidation failed."""
        return Recovered(retried_count=control.recover(self.bank))


class Observations(BankView):
    @endpoint(Rank.CURATOR)
    def delete(self) -> Deleted:
        """Clear the observations, except those that a person ruled on."""
        message = "The observations are cleared, except those that a person ruled on."
        return Deleted(message=message, deleted_count=control.clear_observations(self.bank))


class ObservationsOfFact(BankView):
    @endpoint(Rank.CURATOR)
    def delete(self, memory_id: str) -> Deleted:
        """Build again the observations that rest on a fact."""
        return Deleted(deleted_count=control.rebuild_observations_of(find_memory(self.bank, memory_id)))


class Scopes(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, query: Paging) -> ScopeList:
        """List the sets of tags under which there are observations."""
        observations = Scope(self.bank, types=(Memory.Type.OBSERVATION,)).memories().filter(profile_of=None)
        rows = observations.values("tags").annotate(count=Count("pk")).order_by("-count", "tags")
        return ScopeList(scopes=list(query.page(rows)), **query.counts(rows))
