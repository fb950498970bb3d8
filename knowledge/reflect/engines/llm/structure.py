"""Put an answer into the shape that the caller gave as a JSON Schema."""

import json
from copy import deepcopy
from typing import Any, Self

from jsonschema import Draft202012Validator
from jsonschema.exceptions import SchemaError, best_match
from pydantic import BaseModel, ConfigDict, model_validator
from referencing import Registry
from referencing.exceptions import Unresolvable

from banks import llm
from banks.errors import Refusal
from banks.models import Bank

LONGEST_SCHEMA = 50_000  # characters
STRUCTURE = "Put the answer into the JSON shape that is asked for. Add nothing that the answer does not say."


def check_schema(schema: dict[str, Any]) -> dict[str, Any]:
    if len(json.dumps(schema)) > LONGEST_SCHEMA:
        raise ValueError(f"a schema may be at most {LONGEST_SCHEMA} characters long")
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise ValueError(f"not a JSON Schema: {error.message[:200]}") from None
    if schema.get("type", "object") != "object":
        raise ValueError("the schema must describe an object")
    return {"type": "object"} | schema


def structure(bank: Bank, question: str, answer: str, schema: dict[str, Any]) -> dict[str, Any]:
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

    data = json.dumps({"question": question, "answer": answer}, ensure_ascii=False)
    try:
        return llm.ask(bank, "reflect_structure", STRUCTURE, data, StructuredAnswer).model_dump()
    except (Unresolvable, RecursionError):
        raise Refusal("The schema has a $ref that leads outside it, nowhere, or to itself.") from None
