"""Say what a provider's error means. litellm's classes blur some causes, so read the error itself too."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any

from django.utils import timezone

from banks.llm.endpoints import MAIN, Endpoint, load_litellm
from banks.llm.errors import Declined, Denied, Misconfigured, ModelFailed, Rejected, TooLong, Unreachable

logger = logging.getLogger(__name__)

# What providers send under a status that suggests another cause.
FILTERED = (
    "content exists risk",  # DeepSeek, 400
    "input was flagged for",  # OpenRouter, 403
    "data_inspection_failed",  # Alibaba, 400
    "content management policy",  # Azure behind `openai/`, 400
)
NO_CREDIT = (
    "credit balance is too low",  # Anthropic, 400
    "reached your specified api usage limits",  # Anthropic, 400
    "insufficient_quota",  # OpenAI, 429
)
TOO_LARGE = (
    "request too large for",  # OpenAI, 429: more than a whole minute's tokens, so waiting does not help
    "input length exceeds the context length",  # Ollama, 400 or 500
)
DENIALS = {401: "does not accept the key", 403: "forbids this key to use the model"}
NO_KEY = re.compile(r"missing (\w+ api key|credentials)|api_key client option must be set")  # from the SDKs
RETRY_DELAY = re.compile(r"retrydelay\W+(\d+(?:\.\d+)?)s")  # Gemini puts it in the body
LONGEST_WAIT = 3600  # seconds
SECRET_NAME = re.compile("key|secret|token|credential|authorization|password", re.IGNORECASE)


def explain(error: Exception, endpoint: Endpoint) -> ModelFailed:
    litellm = load_litellm()
    causes = list(_causes(error))
    said = " ".join(f"{cause} {getattr(cause, 'code', '')}" for cause in causes).lower()
    status = _status(error)
    if isinstance(error, litellm.ContentPolicyViolationError) or any(words in said for words in FILTERED):
        return Declined()
    is_too_long = status == 413 or isinstance(error, litellm.ContextWindowExceededError)
    if is_too_long or any(words in said for words in TOO_LARGE):
        return TooLong("The prompt is larger than the LLM, or its provider, takes in one call.")
    logger.warning("%s failed: %.500s", endpoint.model, _hide_secrets(str(error), endpoint.options))
    if status == 402 or any(words in said for words in NO_CREDIT):
        return Denied(
            "The LLM's provider asks for payment: the account's credit or spending limit is used up."
        )
    if missing := next((cause.name for cause in causes if isinstance(cause, ImportError) and cause.name), ""):
        return Misconfigured(f"litellm needs the Python module {missing} for this provider. Install it.")
    if any(type(cause).__name__ in ("DefaultCredentialsError", "RefreshError") for cause in causes):
        return Denied("Google's credentials are missing or refused. Check GOOGLE_APPLICATION_CREDENTIALS.")
    if NO_KEY.search(said):
        return Denied(f"No key is set for the LLM's provider. {_check(endpoint, 'API_KEY')}.")
    return _explain_status(status, endpoint, _seconds_to_wait(error, said))


def _explain_status(status: int, endpoint: Endpoint, wait: float) -> ModelFailed:
    check = partial(_check, endpoint)
    if status == 429:
        return Unreachable("The LLM's provider is over its rate limit or quota (HTTP 429).", wait)
    if status >= 500:
        return Unreachable(f"The LLM is down or cannot be reached. {check('BASE_URL')}, and the log.", wait)
    if status in DENIALS:
        advice = f"{check('API_KEY')}, or the provider's own credentials."
        return Denied(f"The LLM's provider {DENIALS[status]} (HTTP {status}). {advice}")
    if status == 404:
        return Misconfigured(f"No such model was found (HTTP 404). {check('MODEL', 'BASE_URL')}.")
    advice = f"The log has its reason. {check('MODEL', 'OPTIONS')}."
    return Rejected(f"The LLM's provider rejected the request (HTTP {status}). {advice}")


def _check(endpoint: Endpoint, *names: str) -> str:
    """Name the settings to check. Another model than the main one has all of its own in one."""
    settings = " and ".join(f"HINDSIGHT_LLM_{name}" for name in names)
    return f"Check {settings if endpoint.role == MAIN else endpoint.setting}"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = []
    while error and error not in seen:
        seen.append(error)
        yield error
        error = error.__cause__ or error.__context__


def _status(error: Exception) -> int:
    """The provider's own status, unless litellm has seen a bad key or a rate limit behind it."""
    from litellm.litellm_core_utils.exception_mapping_utils import provider_origin_status

    mapped, sent = getattr(error, "status_code", 500), provider_origin_status(error)
    return mapped if mapped in (401, 429) and sent != 413 else sent or mapped


def _seconds_to_wait(error: Exception, said: str) -> float:
    header = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "")
    seconds = 0.0
    if match := RETRY_DELAY.search(said) or re.fullmatch(r"(\d+(?:\.\d+)?)", header):
        seconds = float(match[1])
    else:
        with suppress(ValueError, TypeError):
            seconds = (parsedate_to_datetime(header) - timezone.now()).total_seconds()
    return min(max(seconds, 0), LONGEST_WAIT)


def _hide_secrets(text: str, options: dict[str, Any]) -> str:
    for name, value in options.items():
        if isinstance(value, dict):
            text = _hide_secrets(text, value)
        elif value and isinstance(value, str) and SECRET_NAME.search(name):
            text = text.replace(value.removeprefix("Bearer "), "[key]")
    return text
