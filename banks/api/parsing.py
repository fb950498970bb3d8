"""Read a request's body and query string into validated values."""

import json
from collections.abc import Mapping
from typing import IO, Any, TypeVar, get_args, get_origin

from django.http import HttpRequest
from pydantic import BaseModel, Field
from rest_framework.parsers import BaseParser
from rest_framework.request import Request

from banks.errors import Refusal, TooLarge
from banks.input import limits
from banks.input.fields import UNSTORABLE, Count, Input
from banks.input.near_misses import refuse_near_misses

Parsed = TypeVar("Parsed", bound=BaseModel)
TOO_DEEP = f"JSON may be nested at most {limits.NESTING} deep."


class Paging(Input):
    limit: int = Field(100, ge=0, le=limits.PAGE_SIZE)
    offset: Count = 0

    def of(self, rows: Any) -> Any:
        return rows[self.offset : self.offset + self.limit]

    def counts(self, rows: Any) -> dict[str, int]:
        total = len(rows) if isinstance(rows, list) else rows.count()
        return {"total": total, "limit": self.limit, "offset": self.offset}


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        return read_json(stream.read())


def read_json(raw: bytes | str) -> Any:
    try:
        value = json.loads(raw)
    except RecursionError:
        raise Refusal(TOO_DEEP) from None
    except UnicodeDecodeError as error:
        raise Refusal(f"The body is not UTF-8: see byte {error.start}.") from None
    except ValueError as error:
        raise Refusal(f"The body is not valid JSON: {error}.") from None
    _check(value, ("body",))
    return value


def _check(value: Any, path: tuple[Any, ...]) -> None:
    if isinstance(value, str) and (found := UNSTORABLE.search(value)):
        what = "a NUL character" if found[0] == "\0" else "half of a surrogate pair"
        raise Refusal(f"{'.'.join(map(str, path))} holds {what} at character {found.start()}.")
    if isinstance(value, dict | list):
        if len(path) > limits.NESTING:
            raise Refusal(TOO_DEEP)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check(key, path)
            _check(item, (*path, key))


def check_length(request: HttpRequest) -> None:
    if int(request.META.get("CONTENT_LENGTH") or 0) > limits.JSON_BYTES:
        raise TooLarge(f"A JSON body may be at most {limits.JSON_BYTES // limits.MEGABYTE} MB.")


def body(request: Request, shape: type[Parsed]) -> Parsed:
    check_length(request)
    refuse_near_misses(request.query_params)
    return shape.model_validate(request.data if request.stream else {})


def query(request: Request, shape: type[Parsed]) -> Parsed:
    """Validate the query string. A field that holds a list takes a repeated parameter."""
    refuse_near_misses(request.query_params, shape.model_fields)
    given: dict[str, Any] = {}
    for name, values in request.query_params.lists():
        if field := shape.model_fields.get(name):
            kinds = (field.annotation, *get_args(field.annotation))
            given[name] = values if any(get_origin(kind) is list for kind in kinds) else values[-1]
    return shape.model_validate(given)
