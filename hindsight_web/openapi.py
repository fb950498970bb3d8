"""What drf-spectacular cannot tell from our views by itself."""

import inspect
import re
from typing import Any

from drf_spectacular.contrib.pydantic import PydanticExtension
from drf_spectacular.drainage import warn
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from pydantic import BaseModel

from banks.access.actors import Rank
from banks.api.views import Endpoint

COMPONENTS = "#/components/schemas/{model}"
KEYS = {Rank.CURATOR: "write", Rank.ADMIN: "admin"}
# Routes are grouped by the first word of their address. These words join a larger group.
GROUPS = {
    "banks": "background config profile stats tags",
    "documents": "chunks files",
    "entities": "graph",
    "llm": "llm-requests",
    "memories": "conflicts erasure rulings",
    "monitoring": "health metrics version",
    "observations": "consolidate consolidation",
    "reflect": "directives opinions",
    "templates": "bank-template-schema export import",
    "transfer": "clone document-transfer",
}


class BadField(BaseModel):
    loc: list[str | int]
    msg: str
    type: str


class Problem(BaseModel):
    detail: str | list[BadField]


def _register(schema: AutoSchema, name: str, described: dict[str, Any]) -> None:
    """Add a schema to the document, and warn if another has its name. drf-spectacular would say nothing."""
    component = ResolvedComponent(name, ResolvedComponent.SCHEMA, described, name)
    schema.registry.register_on_missing(component)
    if schema.registry[component].schema != described:
        warn(f"Two different models are named {name}. Rename one.")


def _json_schema(schema: AutoSchema, model: type[BaseModel], mode: Any) -> dict[str, Any]:
    described = model.model_json_schema(ref_template=COMPONENTS, mode=mode)
    parts = described.pop("$defs", {})
    for name, part in parts.items():
        _register(schema, name, part)
    return parts[model.__name__] if "$ref" in described else described  # a model that holds itself


class Models(PydanticExtension):
    """Describe a request as it is read, and a reply as it is written."""

    priority = 1

    def get_name(self, auto_schema: AutoSchema, direction: str) -> str:
        name = super().get_name(auto_schema, direction)
        _register(auto_schema, name, self.map_serializer(auto_schema, direction))
        return name

    def map_serializer(self, auto_schema: AutoSchema, direction: str) -> dict[str, Any]:
        return _json_schema(
            auto_schema, self.target, "validation" if direction == "request" else "serialization"
        )


class Schema(AutoSchema):
    """Describe each operation from its `Endpoint`."""

    @property
    def _endpoint(self) -> Endpoint:
        return getattr(type(self.view), self.method.lower())

    def get_request_serializer(self) -> Any:
        return {"multipart/form-data": self._endpoint.form} if self._endpoint.form else self._endpoint.body

    def get_response_serializers(self) -> Any:
        refusal = OpenApiResponse(Problem, "A refusal or a failure. With 422, `detail` lists the bad fields.")
        return self._endpoint.replies | {"default": refusal}

    def get_override_parameters(self) -> list[Any]:
        in_path = [OpenApiParameter(name, str, "path") for name in re.findall(r"{(\w+)}", self.path)]
        return [*in_path, *self._query_parameters()]

    def _query_parameters(self) -> list[OpenApiParameter]:
        if not self._endpoint.query:
            return []
        described = _json_schema(self, self._endpoint.query, "validation")
        required = described.get("required", [])
        return [
            OpenApiParameter(name, schema, required=name in required)
            for name, schema in described["properties"].items()
        ]

    def get_operation_id(self) -> str:
        address = self.path.removeprefix("/v1/default/").replace("banks/{bank_id}", "bank")
        return "_".join([self.method.lower(), *re.findall(r"\w+", address)])

    def get_tags(self) -> list[str]:
        address = re.sub(r"^/v1(/default(/banks/{bank_id})?)?", "", self.path)
        word = address.removeprefix("/").partition("/")[0] or "banks"
        return [next((group for group, words in GROUPS.items() if word in words.split()), word)]

    def get_summary(self) -> str:
        """Return the first line of the handler's docstring."""
        return (self._endpoint.handler.__doc__ or "").partition("\n")[0].removesuffix(".")

    def get_description(self) -> str:  # type: ignore[override]
        rest = inspect.cleandoc(self._endpoint.handler.__doc__ or "").partition("\n\n")[2]
        if self._endpoint.access.unguarded:
            return rest
        access = KEYS.get(self._endpoint.access.rank, "read")
        return f"{rest}\n\nNeeds a key with `{access}` access.".strip()

    def get_auth(self) -> list[Any]:
        return [] if self._endpoint.access.unguarded else [{"key": []}]
