"""What a caller sends to be retained."""

from typing import Annotated, Any, ClassVar, Literal, Self
from uuid import UUID

from pydantic import BeforeValidator, Field, WithJsonSchema, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from banks.input import limits
from banks.input.fields import Id, Input, Name, Tags, Text, Time
from memory.formats.stamps import DateOrder
from memory.models import Authority

FILE_NAME = "file_name"  # the key of `metadata` that marks a text as read from a file
TIME_OR_UNSET = {"anyOf": [{"type": "string", "format": "date-time"}, {"enum": ["unset", None]}]}
ObservationScopes = (
    Literal["combined", "per_tag", "all_combinations", "shared"]
    | Annotated[list[Tags], Field(max_length=limits.TAGS)]
)


def _join_blocks(content: Any) -> Any:
    if not isinstance(content, list):
        return content
    for block in content:
        is_text = isinstance(block, dict) and block.get("type") == "text"
        if not (is_text and isinstance(block.get("text"), str)):
            raise ValueError('only text can be retained: each block must be {"type": "text", "text": "..."}')
    return "\n\n".join(block["text"] for block in content)


class TextBlock(Input):
    type: Literal["text"]
    text: str


Content = Annotated[Text, BeforeValidator(_join_blocks, json_schema_input_type=str | list[TextBlock])]


class GivenEntity(Input):
    text: Name
    type: str = ""


class Item(Input):
    is_archived: ClassVar[bool] = False  # then it is stored as it was: its text, and just the labels it had

    content: Content
    timestamp: Annotated[Time | None, WithJsonSchema(TIME_OR_UNSET)] = None
    is_timeless: SkipJsonSchema[bool] = Field(False, exclude=True)
    context: str = ""
    metadata: dict[str, str] = {}
    document_id: Id | None = None
    entities: list[GivenEntity] = Field([], max_length=limits.TAGS)
    resolve_entities: bool = True
    tags: Tags = []
    observation_scopes: ObservationScopes | None = None
    update_mode: Literal["replace", "append"] = "replace"
    expires_at: Time | None = Field(
        None, description="When it is erased, with all that rests on it.", exclude_if=lambda time: not time
    )
    date_order: DateOrder | None = Field(
        None, description="How to read a chat's dates, if they do not show it.", exclude=True
    )
    strategy: Annotated[str, Field(max_length=limits.NAME_LENGTH)] | None = Field(
        None, description="One of the bank's `retain_strategies`."
    )

    @model_validator(mode="before")
    @classmethod
    def _read_unset(cls, given: Any) -> Any:
        if isinstance(given, dict) and str(given.get("timestamp")).lower() == "unset":
            return given | {"timestamp": None, "is_timeless": True}
        return given

    @field_validator("metadata", mode="before")
    @classmethod
    def _drop_null_values(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.update_mode == "append" and not self.document_id:
            raise ValueError("append needs the document_id to append to")
        if self.metadata.get("authority", "normal").strip().lower() not in Authority.labels:
            raise ValueError("metadata.authority must be policy, normal or casual")
        if self.observation_scopes == "all_combinations" and len(self.tags) > limits.COMBINED_TAGS:
            raise ValueError(f"all_combinations takes at most {limits.COMBINED_TAGS} tags")
        return self

    @property
    def states_tags(self) -> bool:
        """Whether it sets its own tags. An empty list clears a document's, which an append cannot do."""
        return bool(self.tags) or ("tags" in self.model_fields_set and self.update_mode == "replace")

    @property
    def is_undated(self) -> bool:
        """Whether it is a file of no stated date, which may have been written long before it was sent."""
        return FILE_NAME in self.metadata and not self.timestamp

    @property
    def authority(self) -> Authority:
        return Authority[self.metadata.get("authority", "normal").strip().upper()]


class RetainRequest(Input):
    items: list[Item] = Field(min_length=1, max_length=limits.BATCH_ITEMS)
    in_background: bool = Field(False, alias="async")
    document_tags: Tags = []
    operation_id: UUID | None = None

    @model_validator(mode="after")
    def _spread_document_tags(self) -> Self:
        if self.document_tags:
            self.items = [
                Item.model_validate(dict(item) | {"tags": item.tags + self.document_tags})
                for item in self.items
            ]
        return self
