"""What a caller asks of reflect."""

from typing import Annotated, Any, Literal

from django.db.models import Q
from pydantic import AfterValidator, BeforeValidator, Field

from banks.directives import directives_of
from banks.input.fields import Count, Id, Input
from banks.models import Bank, Directive
from knowledge.reflect.engines.llm.structure import check_schema
from memory.recall.request import Budget, QueryText
from memory.scope import Scope, TagFilter

Size = Annotated[Count, Field(ge=1)]


class FactsIncluded(Input):
    pass


class ToolCallsIncluded(Input):
    output: bool = True


class ReflectInclude(Input):
    facts: FactsIncluded | None = None
    tool_calls: ToolCallsIncluded | None = None


def _blank_is_none(given: Any) -> Any:
    return None if isinstance(given, str) and not given.strip() else given


class ReflectRequest(TagFilter):
    query: QueryText
    context: Annotated[QueryText | None, BeforeValidator(_blank_is_none)] = None
    budget: Budget = "low"
    max_tokens: Size = 4096
    include: ReflectInclude = ReflectInclude()
    response_schema: Annotated[dict[str, Any], AfterValidator(check_schema)] | None = None
    apply_all_directives: bool = False
    fact_types: list[Literal["world", "experience", "observation"]] = []
    exclude_mental_models: bool = False
    exclude_mental_model_ids: list[Id] = []
    reflect_search_observations_max_tokens: Size | None = None

    def scope(self, bank: Bank) -> Scope:
        return Scope(bank, self.groups())

    def directives(self, bank: Bank) -> list[Directive]:
        """The active directives that apply: the untagged ones, and those whose tags pass the request's.

        `apply_all_directives` sets aside the request's tags, but never those that its key is held to.
        """
        active = directives_of(bank).filter(is_active=True)
        scope = Scope(bank) if self.apply_all_directives else self.scope(bank)
        if self.apply_all_directives and not scope.groups:
            return list(active)
        return list(active.filter(Q(tags=[]) | scope.tags()))
