"""What a caller asks of reflect."""

import json
from typing import Annotated, Any, Literal

from django.db.models import Q
from jsonschema import Draft202012Validator, SchemaError
from pydantic import AfterValidator, BeforeValidator, Field

from banks.directives import directives_of
from banks.input.fields import Count, Id, Input
from banks.models import Bank, Directive
from memory.recall.request import Budget, QueryText
from memory.scope import Scope, TagFilter

MAX_SCHEMA_LENGTH = 50_000  # characters
PositiveCount = Annotated[Count, Field(ge=1)]


class FactsIncluded(Input):
    pass


class ToolCallsIncluded(Input):
    output: bool = True


class ReflectInclude(Input):
    facts: FactsIncluded | None = None
    tool_calls: ToolCallsIncluded | None = None


def _blank_is_none(given: Any) -> Any:
    return None if isinstance(given, str) and not given.strip() else given


def _check_schema(schema: dict[str, Any]) -> dict[str, Any]:
    if len(json.dumps(schema)) > MAX_SCHEMA_LENGTH:
        raise ValueError(f"a schema may be at most {MAX_SCHEMA_LENGTH} characters long")
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"not a JSON Schema: {error.message[:200]}") from None
    if schema.get("type", "object") != "object":
        raise ValueError("the schema must describe an object")
    return {"type": "object"} | schema


class ReflectRequest(TagFilter):
    query: QueryText
    context: Annotated[QueryText | None, BeforeValidator(_blank_is_none)] = None
    budget: Budget = "low"
    max_tokens: PositiveCount = 4096
    include: ReflectInclude = ReflectInclude()
    response_schema: Annotated[dict[str, Any], AfterValidator(_check_schema)] | None = None
    apply_all_directives: bool = False
    fact_types: list[Literal["world", "experience", "observation"]] = []
    exclude_mental_models: bool = False
    exclude_mental_model_ids: list[Id] = []
    reflect_search_observations_max_tokens: PositiveCount | None = None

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
