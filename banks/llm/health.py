"""Test a model with the kinds of call that the engines make, and say what it lacks."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from pydantic import BaseModel, Field

from banks import operations
from banks.llm import asking, endpoints, gateway, provider
from banks.llm.endpoints import Endpoint
from banks.llm.errors import (
    BadReply,
    CutOff,
    Declined,
    Denied,
    ModelFailed,
    Rejected,
    TimedOut,
    Unreachable,
)
from banks.llm.provider import Reply, Request
from banks.llm.schemas import Form, Schema
from banks.models import Bank

PURPOSE = "health"
CONNECTED, NOT_CONFIGURED = "connected", "not_configured"

JSON_PROMPT = 'List what the text says in "notes": each with its "text", and the "people" whom it names.'
JSON_DATA = '{"text": "Ines has the key to the archive."}'
TOOL_PROMPT = "Call the tool to look up who has the key to the archive. Then say who."
TOOL = {
    "type": "function",
    "function": {
        "name": "look_up",
        "description": "Search the records.",
        "parameters": {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
    },
}

NO_JSON = "It does not reply in the JSON that is asked for, which every task needs. Use another model."
NO_SCHEMAS = "Its server does not enforce a schema, so more replies will need a second call to repair them."
NO_TOOLS = "Its server rejects tools, so reflect answers from its first searches alone."
IGNORES_TOOLS = "It did not call a tool when told to, so reflect may answer from its first searches alone."


class Note(BaseModel):
    text: str
    people: list[str] = Field([], json_schema_extra={"maxItems": 4})


class Notes(BaseModel):
    notes: list[Note]


@dataclass
class Report:
    role: str
    model: str
    status: str = CONNECTED
    error: str | None = None  # why no work can be done with it
    lacks: list[str] = field(default_factory=list)  # what it does worse without
    latency_ms: int | None = None  # of the question with a schema


def probe(bank: Bank) -> dict[str, Report]:
    """Try each model, even during a pause. If the one for background work passes, held-up work is due."""
    if not gateway.is_configured():
        return {}
    reports = {
        role: examine(endpoint, partial(gateway.call_model, bank, endpoint, despite_pause=True))
        for role, endpoint in endpoints.configured().items()
    }
    if not reports.get(endpoints.BACKGROUND, reports[endpoints.MAIN]).error:
        operations.resume_held_up(bank)
    return reports


def probe_without_bank() -> list[Report]:
    """Try each model, with no limits and no records, and so with no database."""

    def call(endpoint: Endpoint, request: Request, read: Callable[[Reply], Any]) -> Any:
        return read(provider.send(endpoint, request))

    return [examine(endpoint, partial(call, endpoint)) for endpoint in endpoints.configured().values()]


def examine(endpoint: Endpoint, call: asking.Call) -> Report:
    report = Report(endpoint.role, endpoint.model)
    endpoints.load_litellm()
    started = time.monotonic()
    try:
        report.lacks += _try_schema(call)
        report.latency_ms = round((time.monotonic() - started) * 1000)
        report.lacks += _try_tools(call)
    except (BadReply, CutOff) as error:
        report.error = NO_JSON if isinstance(error, BadReply) else f"{error} Raise max_tokens in its options."
    except ModelFailed as error:
        report.status = error.cause if isinstance(error, Denied | TimedOut) else Unreachable.cause
        report.error = str(error)
    return report


def _try_schema(call: asking.Call) -> list[str]:
    forms: list[Form | None] = []

    def noting_forms(request: Request, read: Callable[[Reply], Any]) -> Any:
        def note_and_read(reply: Reply) -> Any:
            forms.append(reply.form)
            return read(reply)

        return call(request, note_and_read)

    asking.ask_through(noting_forms, PURPOSE, JSON_PROMPT, JSON_DATA, Schema(asking.at_most(4, Notes)))
    return [] if forms == [Form.SCHEMA] else [NO_SCHEMAS]


def _try_tools(call: asking.Call) -> list[str]:
    """A call and its result: some servers take tools, and then reject their own message."""
    messages: list[dict[str, Any]] = [{"role": "user", "content": TOOL_PROMPT}]
    try:
        turn = call(Request(PURPOSE, messages, [TOOL]), asking.read_turn)
        if not turn.calls:
            return [IGNORES_TOOLS]
        results = [{"role": "tool", "tool_call_id": each.id, "content": "Ines."} for each in turn.calls]
        call(Request(PURPOSE, [*messages, turn.message, *results], [TOOL]), asking.read_turn)
    except Rejected:
        return [NO_TOOLS]
    except (BadReply, CutOff, Declined):
        return [IGNORES_TOOLS]
    return []
