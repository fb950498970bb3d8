"""Send one request through litellm, and try it again while there is time."""

import logging
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import Any

from django.conf import settings

from banks.llm.errors import BadReply, Declined, Denied, ModelFailed, TimedOut, TooLong, Unreachable

logger = logging.getLogger(__name__)

MOST_TRIES = 3
FIRST_RETRY_SECONDS = 1.0
DECLINED = "The LLM, or its provider's content filter, declined this text."
DENIALS = {401: "does not accept the key", 402: "asks for payment", 403: "forbids this key to use the model"}


@dataclass(frozen=True)
class Reply:
    message: dict[str, Any]
    is_cut_off: bool
    is_declined: bool
    input_tokens: int
    output_tokens: int
    cost: float | None


@cache
def load_litellm() -> Any:
    """Import litellm. That takes seconds, so only a process that calls a model pays for it."""
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")  # else importing it uses the network
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # else it loads any .env file that it finds
    import litellm

    litellm.suppress_debug_info = True
    return litellm


def knows_schemas() -> bool:
    return bool(load_litellm().supports_response_schema(settings.LLM_MODEL))


def send(purpose: str, request: dict[str, Any]) -> Reply:
    """Send a request, and repeat it if the provider is down. No other layer repeats one.

    All tries together end within the timeout.
    """
    deadline = time.monotonic() + settings.LLM_TIMEOUT
    for tried in range(MOST_TRIES - 1):
        try:
            return _send_once(purpose, request, deadline)
        except Unreachable as error:
            wait = max(FIRST_RETRY_SECONDS * 2**tried * random.uniform(0.5, 1), _retry_after(error))
            if time.monotonic() + wait >= deadline:
                raise
            time.sleep(wait)
    return _send_once(purpose, request, deadline)


def _send_once(purpose: str, request: dict[str, Any], deadline: float) -> Reply:
    from openai import OpenAIError  # the base of litellm's errors

    seconds = max(deadline - time.monotonic(), 0.01)
    # An HTTP timeout starts afresh with each byte, and some providers send blanks while they think.
    thread = ThreadPoolExecutor(1)
    answer = thread.submit(
        load_litellm().completion,
        model=settings.LLM_MODEL,
        api_base=settings.LLM_BASE_URL or None,
        # Without the placeholder, OPENAI_API_KEY would be sent to somebody else's server.
        api_key=settings.LLM_API_KEY or ("none" if settings.LLM_BASE_URL else None),
        extra_headers={"X-Hindsight-Purpose": purpose},
        timeout=seconds,
        num_retries=0,
        max_retries=0,
        temperature=0,
        drop_params=True,
        **request,
    )
    thread.shutdown(wait=False)
    try:
        return _read(answer.result(seconds))
    except (TimeoutError, load_litellm().Timeout):
        raise TimedOut(
            f"The LLM did not answer within {settings.LLM_TIMEOUT} seconds (HINDSIGHT_LLM_TIMEOUT)."
        ) from None
    except OpenAIError as error:
        raise _explain(error) from error


def _read(response: Any) -> Reply:
    if not response.choices:
        raise BadReply("The LLM's reply holds no message.")
    choice = response.choices[0]
    return Reply(
        message=choice.message.model_dump(exclude_none=True),
        is_cut_off=choice.finish_reason == "length",
        is_declined=choice.finish_reason == "content_filter",
        input_tokens=response.usage.prompt_tokens,
        output_tokens=response.usage.completion_tokens,
        cost=response._hidden_params.get("response_cost"),
    )


def _explain(error: Exception) -> ModelFailed:
    status = getattr(error, "status_code", 500)
    if isinstance(error, load_litellm().ContentPolicyViolationError):
        return Declined(DECLINED)
    if status in DENIALS:
        return Denied(f"The LLM's provider {DENIALS[status]} (HTTP {status}). Check HINDSIGHT_LLM_API_KEY.")
    if status == 413 or isinstance(error, load_litellm().ContextWindowExceededError):
        return TooLong("The prompt does not fit the LLM's context window.")
    said = str(error).replace(settings.LLM_API_KEY or "\0", "[key]")
    logger.warning("The LLM failed: %.300s", said)
    if status == 429:
        return Unreachable("The LLM's provider is over its rate limit or quota (HTTP 429).")
    if status >= 500:
        return Unreachable("The LLM is down or cannot be reached. The log has the details.")
    return ModelFailed(
        f"The request to the LLM was refused (HTTP {status}). Check HINDSIGHT_LLM_MODEL and "
        "HINDSIGHT_LLM_BASE_URL; the log has the details."
    )


def _retry_after(error: Unreachable) -> int:
    headers = getattr(error.__cause__, "litellm_response_headers", None) or {}
    seconds = headers.get("retry-after", "")
    return int(seconds) if seconds.isdecimal() else 0
