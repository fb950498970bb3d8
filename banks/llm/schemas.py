"""Tell a model the shape of its reply, in a form that its provider takes."""

import json
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from pydantic import BaseModel

from banks.llm.endpoints import Endpoint, load_litellm

# Bounds stop a small model from repeating itself. Hosted providers refuse some of them, or nested ones.
BOUNDS = {"minItems", "maxItems", "minLength", "maxLength", "minimum", "maximum"}
WITHOUT_SCHEMAS = ("deepseek",)  # litellm's catalogue says that it has them


class Form(IntEnum):
    """The ways to ask for JSON, best first."""

    SCHEMA = 0  # the provider holds the model to the schema
    JSON_MODE = 1  # the schema is in the prompt, and the provider holds the model to JSON
    PROMPT = 2  # the schema is in the prompt


# A cache of what providers have refused: the form that worked, by model, address and shape.
_working_forms: dict[tuple[str, str, str], Form] = {}


@dataclass(frozen=True)
class Schema:
    shape: type[BaseModel]
    is_callers: bool = False  # strict mode would make its optional fields required, and close its objects
    was_missed: bool = False  # by an earlier reply, so the provider may not have shown it to the model

    def forms_to_try(self, endpoint: Endpoint) -> list[Form]:
        best = Form.JSON_MODE if endpoint.provider in WITHOUT_SCHEMAS else Form.SCHEMA
        return [form for form in Form if form >= _working_forms.get(self._key(endpoint), best)]

    def remember(self, endpoint: Endpoint, form: Form) -> None:
        if not self.is_callers:  # the next caller's is another
            _working_forms[self._key(endpoint)] = form

    def instruction(self, endpoint: Endpoint, form: Form) -> str:
        """The last line of the instructions. It spells the schema out only if the model would not know it."""
        # A self-hosted server enforces a schema without showing it. Our prompts explain our own fields.
        is_unseen = self.was_missed or (self.is_callers and endpoint.is_self_hosted)
        if form is Form.SCHEMA and not is_unseen:
            return "Reply with one JSON object."
        schema = self.shape.model_json_schema()
        shown = schema if self.is_callers else _without({"title"}, schema)
        return f"Reply with one JSON object. Its schema: {json.dumps(shown, separators=(',', ':'))}"

    def parameters(self, endpoint: Endpoint, form: Form) -> dict[str, Any]:
        if form is not Form.SCHEMA:
            return {"response_format": {"type": "json_object"}} if form is Form.JSON_MODE else {}
        if self.is_callers:
            schema = self.shape.model_json_schema()
        else:
            strict = load_litellm().utils.type_to_response_format_param(self.shape)["json_schema"]["schema"]
            schema = _without({"title", "default"} | (set() if endpoint.is_self_hosted else BOUNDS), strict)
        named = {"name": self.shape.__name__, "schema": schema, "strict": not self.is_callers}
        return {"response_format": {"type": "json_schema", "json_schema": named}}

    def _key(self, endpoint: Endpoint) -> tuple[str, str, str]:
        return endpoint.model, endpoint.options.get("api_base", ""), self.shape.__name__


def _without(keywords: set[str], schema: Any) -> Any:
    """The schema without these keywords, at any depth. A property of the same name stays."""
    if isinstance(schema, list):
        return [_without(keywords, item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        keyword: {name: _without(keywords, inner) for name, inner in value.items()}
        if keyword in ("properties", "$defs")
        else _without(keywords, value)
        for keyword, value in schema.items()
        if keyword not in keywords
    }
