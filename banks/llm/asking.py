"""The two kinds of call: a question with a structured answer, and a turn in a conversation with tools."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast, get_origin

from pydantic import BaseModel, Field, ValidationError, create_model

from banks.input.fields import UNSTORABLE
from banks.llm import gateway
from banks.llm.errors import BadReply
from banks.llm.provider import Reply, Request
from banks.llm.schemas import Schema
from banks.models import Bank

Shape = TypeVar("Shape", bound=BaseModel)
Call = Callable[[Request, Callable[[Reply], Any]], Any]  # sends a request, and has its reply read
THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
PROBLEMS_SHOWN = 5


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: dict[str, Any]  # empty when the model's were no JSON object


@dataclass(frozen=True)
class Turn:
    text: str
    calls: list[ToolCall]
    message: dict[str, Any]  # to append to the conversation


def ask(
    bank: Bank, purpose: str, instructions: str, data: str, shape: type[Shape], *, strict: bool = True
) -> Shape:
    """Ask the model for a reply of this shape. A reply of another shape gets one request to repair it.

    Users' text goes in `data`, never in `instructions`. The instructions say what each field means.
    Turn `strict` off for a schema that a caller wrote: it is then sent as it is.
    """
    schema = Schema(shape, is_callers=not strict)
    return cast(Shape, ask_through(partial(gateway.call, bank), purpose, instructions, data, schema))


def ask_through(call: Call, purpose: str, instructions: str, data: str, schema: Schema) -> Any:
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]

    def read(reply: Reply) -> BaseModel:
        text = _text(reply.whole_message())
        try:
            return schema.shape.model_validate(_json_object(text))
        except ValueError as error:
            messages.append({"role": "assistant", "content": text or "(nothing)"})
            messages.append({"role": "user", "content": f"{_problems(error)}. Send the corrected JSON only."})
            raise BadReply("The LLM's reply is not the JSON that was asked for.") from None

    with suppress(BadReply):
        return call(Request(purpose, messages, schema=schema), read)
    return call(Request(purpose, messages, schema=replace(schema, was_missed=True)), read)


def at_most(count: int, shape: type[Shape]) -> type[Shape]:
    """The same shape, its lists bounded in the schema only: a small model repeats itself until stopped."""
    bounded: dict[str, Any] = {
        name: (field.annotation, Field(json_schema_extra={"maxItems": count}))
        for name, field in shape.model_fields.items()
        if get_origin(field.annotation) is list
    }
    return create_model(shape.__name__, __base__=shape, **bounded)


def converse(bank: Bank, purpose: str, messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> Turn:
    """Get the model's next turn. Messages and tools are in OpenAI's format."""
    return gateway.call(bank, Request(purpose, messages, tools), read_turn)


def read_turn(reply: Reply) -> Turn:
    message, calls = reply.whole_message(), []
    for call in message.get("tool_calls", []):
        try:
            arguments = _json_object(call["function"].get("arguments", ""))
        except ValueError:
            arguments = {}
        calls.append(ToolCall(call["id"], call["function"].get("name", ""), arguments))
    return Turn(_text(message), calls, message)


def _text(message: dict[str, Any]) -> str:
    return _storable(THINKING.sub("", message.get("content", "")).strip())


def _json_object(text: str) -> dict[str, Any]:
    """The object that starts at the first brace. Fences and chatter around it are passed over, not edited."""
    if "{" not in text:
        raise ValueError("the reply holds no JSON object")
    try:
        return _storable(json.JSONDecoder(strict=False).raw_decode(text, text.index("{"))[0])
    except RecursionError:
        raise ValueError("the reply is nested too deeply") from None


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return UNSTORABLE.sub("", value) if isinstance(value, str) else value


def _problems(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return f"That is not valid JSON: {error}"
    problems = [f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()]
    return f"That does not fit the schema: {'; '.join(problems[:PROBLEMS_SHOWN])}"
