"""What drf-spectacular cannot tell from our views by itself."""

import inspect
import re
from functools import reduce
from typing import Any

from drf_spectacular.contrib.pydantic import PydanticExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import OpenApiParameter
from pydantic import BaseModel

QUERY_CALL = re.compile(r"\bquery\(request, ([\w.]+)\)")
COMPONENTS = "#/components/schemas/{model}"


def _json_schema(schema: AutoSchema, model: type[BaseModel], mode: Any) -> dict[str, Any]:
    described = model.model_json_schema(ref_template=COMPONENTS, mode=mode)
    parts = described.pop("$defs", {})
    for name, part in parts.items():
        schema.registry.register_on_missing(ResolvedComponent(name, ResolvedComponent.SCHEMA, part, name))
    return parts[model.__name__] if "$ref" in described else described  # a model that holds itself


class Models(PydanticExtension):
    """Describe a request as it is read, and a reply as it is written."""

    priority = 1

    def map_serializer(self, auto_schema: AutoSchema, direction: str) -> dict[str, Any]:
        return _json_schema(
            auto_schema, self.target, "validation" if direction == "request" else "serialization"
        )


class Schema(AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        in_path = [OpenApiParameter(name, str, "path") for name in re.findall(r"{(\w+)}", self.path)]
        return [*in_path, *self._query_parameters()]

    def _query_parameters(self) -> list[OpenApiParameter]:
        """Those of the model that the handler gives to `query`, so the document cannot fall out of step."""
        handler = inspect.unwrap(getattr(self.view, self.method.lower()))
        if not (call := QUERY_CALL.search(inspect.getsource(handler))):
            return []
        first, *rest = call[1].split(".")
        described = _json_schema(self, reduce(getattr, rest, handler.__globals__[first]), "validation")
        required = described.get("required", [])
        return [
            OpenApiParameter(name, it, required=name in required)
            for name, it in described["properties"].items()
        ]

    def get_operation_id(self) -> str:
        address = self.path.removeprefix("/v1/default/").replace("banks/{bank_id}", "bank")
        return "_".join([self.method.lower(), *re.findall(r"\w+", address)])

    def get_description(self) -> str:  # type: ignore[override]
        return type(self.view).__doc__ or ""  # not the one that it inherits
