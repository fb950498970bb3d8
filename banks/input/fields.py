"""The kinds of value that requests are made of, shared by every entrance."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from banks.input import limits
from banks.input.near_misses import refuse_near_misses

UNSTORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL takes no NUL, and UTF-8 no lone surrogate


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be blank")
    return text


def _read_time(value: Any) -> Any:
    if not isinstance(value, str | datetime):
        raise ValueError("must be an ISO 8601 time, such as 2025-03-01T09:30:00Z")
    time = datetime.fromisoformat(value.strip().upper()) if isinstance(value, str) else value
    if not 1 < time.year < 9999:
        raise ValueError("the year must be between 2 and 9998")
    if abs(time.utcoffset() or timedelta()) >= timedelta(hours=16):  # PostgreSQL takes no more
        raise ValueError("the offset from UTC must be under 16 hours")
    return time if time.tzinfo else time.replace(tzinfo=UTC)


Text = Annotated[str, AfterValidator(_not_blank)]
Id = Annotated[str, Field(max_length=limits.NAME_LENGTH), AfterValidator(_not_blank)]
Name = Annotated[Id, AfterValidator(lambda name: " ".join(name.split()))]
Tags = Annotated[list[Id], Field(max_length=limits.TAGS), AfterValidator(lambda tags: sorted(set(tags)))]
Time = Annotated[datetime, BeforeValidator(_read_time)]
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]


class Input(BaseModel):
    """A request. Unknown fields are ignored, and null means "not given": the stock client sends both.

    An unknown field that looks meant to scope the request is refused.
    """

    model_config = ConfigDict(validate_by_name=True, allow_inf_nan=False)

    @classmethod
    def null_clears(cls) -> set[str]:
        """Return the fields for which null is a value of its own."""
        return set()

    @model_validator(mode="before")
    @classmethod
    def _check_names_and_drop_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {*cls.model_fields, *(field.alias for field in cls.model_fields.values() if field.alias)}
        refuse_near_misses((key for key, value in given.items() if value is not None), known)
        kept = cls.null_clears()
        return {key: value for key, value in given.items() if value is not None or key in kept}

    def given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.model_fields_set}
