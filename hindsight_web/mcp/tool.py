"""What every tool shares."""

from abc import abstractmethod
from typing import Annotated, Any, ClassVar

from pydantic import ConfigDict, Field
from pydantic.json_schema import GenerateJsonSchema

from banks.access.rules import Access
from banks.input.fields import Input, Tags
from banks.models import Bank
from memory.scope import Scope, TagFilter

TagsWanted = Annotated[Tags, Field(description="Only what has one of these tags, or no tag at all.")]


class Tool(Input):
    """A call of a tool. The docstring is what an agent reads, and the fields are its arguments."""

    # An agent that misspells `tags` must hear of it, and not be answered from the whole bank.
    model_config = ConfigDict(extra="forbid")

    name: ClassVar[str]
    access: ClassVar[Access]  # that of the REST endpoint that does the same
    # Of a tool that writes: whether it may replace what is stored, and whether a repeat changes nothing more.
    is_destructive: ClassVar[bool] = True
    is_idempotent: ClassVar[bool] = False

    @abstractmethod
    def run(self, bank: Bank) -> str: ...

    def audited(self) -> dict[str, Any]:
        """Return the ids to put in the audit log, once a tool that changes something has run."""
        return {}

    @classmethod
    def only_reads(cls) -> bool:
        """Whether a call by the present actor leaves the bank as it is."""
        return cls.access.read_only

    @classmethod
    def hints(cls) -> dict[str, bool]:
        """What a client goes by when it decides whether to ask its user before a call."""
        only_reads = cls.only_reads()
        return {
            "readOnlyHint": only_reads,
            "destructiveHint": cls.is_destructive and not only_reads,
            "idempotentHint": cls.is_idempotent or only_reads,
            "openWorldHint": False,
        }

    @classmethod
    def schema_of_arguments(cls) -> dict[str, Any]:
        schema = cls.model_json_schema(schema_generator=_Terse)
        return {key: value for key, value in schema.items() if key not in ("title", "description")}


class _Terse(GenerateJsonSchema):
    """A schema stands in every prompt of its agent."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> Any:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Any:
        is_empty = schema.get("default") in (None, "", [])
        return self.generate_inner(schema["schema"]) if is_empty else super().default_schema(schema)


def scope_of(bank: Bank, tags: list[str]) -> Scope:
    return Scope(bank, TagFilter(tags=tags).groups())
