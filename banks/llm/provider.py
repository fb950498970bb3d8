"""Send one request to one model through litellm, and try it again while there is time."""

import json
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from django.conf import settings

from banks.llm import failures
from banks.llm.endpoints import Endpoint, load_litellm
from banks.llm.errors import BadReply, CutOff, Declined, Rejected, TimedOut, TooLong, Unreachable
from banks.llm.schemas import Form, Schema

MOST_TRIES = 3
FIRST_RETRY_SECONDS = 1.0
BYTES_A_TOKEN = 4


@dataclass(frozen=True)
class Request:
    """Messages and tools are in OpenAI's format. With a schema, the first message is the instructions."""

    purpose: str
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] = field(default_factory=list)
    schema: Schema | None = None


@dataclass(frozen=True)
class Reply:
    message: dict[str, Any]
    finish_reason: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    form: Form | None = None  # how the schema was sent

    def whole_message(self) -> dict[str, Any]:
        """The model's message, unless it was stopped."""
        if self.message.get("refusal") or self.finish_reason == "content_filter":
            raise Declined
        if self.finish_reason == "length":
            raise CutOff("The LLM's reply was cut off at its output limit.")
        return self.message


def estimate_tokens(content: Any) -> int:
    """Guess a number of tokens from the size in bytes."""
    return len(json.dumps(content, ensure_ascii=False).encode(errors="replace")) // BYTES_A_TOKEN


def send(endpoint: Endpoint, request: Request, tries: int = MOST_TRIES) -> Reply:
    """Send a request, and repeat it if the provider is down. No other layer repeats one.

    All tries together end within the timeout.
    """
    load_litellm()
    deadline = time.monotonic() + settings.LLM_TIMEOUT
    for tried in range(tries - 1):
        try:
            return _send_in_best_form(endpoint, request, deadline)
        except Unreachable as error:
            wait = max(FIRST_RETRY_SECONDS * 2**tried * random.uniform(0.5, 1), error.retry_after)
            if time.monotonic() + wait >= deadline:
                raise
            time.sleep(wait)
    return _send_in_best_form(endpoint, request, deadline)


def _send_in_best_form(endpoint: Endpoint, request: Request, deadline: float) -> Reply:
    """Send the schema in ever plainer forms until the provider takes one. Providers seldom say why not."""
    parameters = endpoint.parameters(request.purpose) | ({"tools": request.tools} if request.tools else {})
    if not (schema := request.schema):
        return _send_once(endpoint, parameters | {"messages": request.messages}, deadline)

    def send_as(form: Form) -> Reply:
        system, *rest = request.messages
        system = system | {"content": f"{system['content']}\n{schema.instruction(endpoint, form)}"}
        shaped = parameters | schema.parameters(endpoint, form) | {"messages": [system, *rest]}
        reply = _send_once(endpoint, shaped, deadline)
        schema.remember(endpoint, form)
        return replace(reply, form=form)

    *better, plainest = schema.forms_to_try(endpoint)
    for form in better:
        with suppress(Rejected):
            return send_as(form)
    return send_as(plainest)


def _send_once(endpoint: Endpoint, parameters: dict[str, Any], deadline: float) -> Reply:
    from openai import OpenAIError  # the base of litellm's errors

    # Ollama before 0.12.6 cuts a prompt whatever it is told.
    if (window := parameters.get("num_ctx")) and estimate_tokens(parameters["messages"]) > window:
        raise TooLong(
            "The prompt is larger than the LLM's context window (num_ctx in HINDSIGHT_LLM_OPTIONS)."
        )
    seconds = max(deadline - time.monotonic(), 0.01)
    control = {"timeout": seconds, "num_retries": 0, "max_retries": 0, "drop_params": True}
    # An HTTP timeout starts afresh with each byte, and some providers send blanks while they think.
    thread = ThreadPoolExecutor(1)
    answer = thread.submit(load_litellm().completion, **control | deepcopy(parameters))  # it edits them
    thread.shutdown(wait=False)
    try:
        return _read(answer.result(seconds))
    except (TimeoutError, load_litellm().Timeout):
        raise TimedOut(
            f"The LLM did not answer within {settings.LLM_TIMEOUT} seconds (HINDSIGHT_LLM_TIMEOUT)."
        ) from None
    except (OpenAIError, ImportError) as error:
        raise failures.explain(error, endpoint) from error


def _read(response: Any) -> Reply:
    if not response.choices:
        raise BadReply("The LLM's reply holds no message.")
    choice = response.choices[0]
    return Reply(
        message=choice.message.model_dump(exclude_none=True),
        finish_reason=choice.finish_reason,
        input_tokens=response.usage.prompt_tokens,
        output_tokens=response.usage.completion_tokens,
        cost=response._hidden_params.get("response_cost"),
    )
