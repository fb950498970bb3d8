"""Put an answer into the shape that the caller gave as a JSON Schema."""

import json
from copy import deepcopy
from typing import Any, Self

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from pydantic import BaseModel, ConfigDict, model_validator
from referencing import Registry
from referencing.exceptions import Unresolvable

from banks import llm
from banks.errors import Refusal
from knowledge.reflect.engines.contract import Draft, Inquiry

STRUCTURE_PROMPT = (
    "Put the answer into the JSON shape that is asked for. Add nothing that the answer does not say."
)


def fill_schema(inquiry: Inquiry, draft: Draft, schema: dict[str, Any]) -> dict[str, Any]:
    """Have the LLM restate the answer as JSON that is valid under the schema."""
    if draft.refused_under or not (draft.cited or inquiry.context):
        raise Refusal("There is no grounded answer to put into the schema.")
    # With an empty registry, a `$ref` to an address is an error and never a download.
    validator = Draft202012Validator(schema, registry=Registry())

    class StructuredAnswer(BaseModel):
        model_config = ConfigDict(extra="allow")

        @classmethod
        def model_json_schema(cls, *_: Any, **__: Any) -> dict[str, Any]:
            return deepcopy(schema)

        @model_validator(mode="after")
        def _fits(self) -> Self:
            if error := best_match(validator.iter_errors(self.model_extra)):
                raise ValueError(f"{error.json_path}: {error.message}")
            return self

    data = json.dumps({"question": inquiry.question, "answer": draft.text}, ensure_ascii=False)
    try:
        return llm.ask(
            inquiry.bank, "reflect_structure", STRUCTURE_PROMPT, data, StructuredAnswer, strict=False
        ).model_dump()
    except (Unresolvable, RecursionError):
        raise Refusal("The schema has a $ref that leads outside it, nowhere, or to itself.") from None
