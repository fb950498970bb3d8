"""What a caller asks of recall."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from banks.input import limits
from banks.input.fields import Count, Input, Text, Time
from banks.models import Bank
from memory.inference import count_tokens
from memory.models import Memory
from memory.scope import Scope, TagFilter

Budget = Literal["low", "mid", "high"]
DEFAULT_TYPES = (*Memory.FACT_TYPES, Memory.Type.OBSERVATION)
MAX_TOKEN_LENGTH = 16  # characters, on average; a longer query is refused without being counted


def _within_limit(query: str) -> str:
    if len(query) > limits.QUERY_TOKENS * MAX_TOKEN_LENGTH or count_tokens(query) > limits.QUERY_TOKENS:
        raise ValueError(f"a query may be at most {limits.QUERY_TOKENS} tokens long")
    return query


QueryText = Annotated[Text, AfterValidator(_within_limit)]


class EntityBudget(Input):
    max_tokens: Count = 500


class ChunkBudget(Input):
    max_tokens: Count = 8192


class SourceFactBudget(Input):
    max_tokens: int = Field(4096, ge=-1, description="-1 for no limit.")
    max_tokens_per_observation: int = Field(-1, ge=-1)


class Include(Input):
    entities: EntityBudget | None = EntityBudget()
    chunks: ChunkBudget | None = None
    source_facts: SourceFactBudget | None = None

    @classmethod
    def null_clears(cls) -> set[str]:
        return {"entities"}


class Floors(Input):
    semantic: float | None = None
    keyword: float | None = None
    reranker: float | None = None
    final: float | None = None


class Window(Input):
    start: Time
    end: Time

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.end < self.start:
            raise ValueError("the window ends before it starts")
        return self


class RecallRequest(TagFilter):
    query: QueryText
    types: list[Memory.Type] = []
    budget: Budget = "mid"
    max_tokens: Count = 4096
    prefer_observations: bool = False
    query_timestamp: Time | None = None
    as_of: Time | None = None
    temporal_window: Window | None = None
    min_scores: Floors = Floors()
    include: Include = Include()
    trace: bool = False
    include_entities: bool = True  # with `max_entity_tokens`, another way to set `include.entities`
    max_entity_tokens: Count | None = None

    @model_validator(mode="after")
    def _apply_entity_options(self) -> Self:
        if not self.include_entities or self.max_entity_tokens is not None:
            budget = EntityBudget(max_tokens=self.max_entity_tokens or 0) if self.include_entities else None
            self.include = self.include.model_copy(update={"entities": budget})
        return self

    def scope(self, bank: Bank) -> Scope:
        return Scope(bank, self.groups(), tuple(self.types) or DEFAULT_TYPES)
