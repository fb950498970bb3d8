"""What a caller says about a webhook."""

import re
from typing import Annotated, Literal, Self

import httpx
from pydantic import AfterValidator, Field

from banks.input.fields import Id, Input
from banks.webhooks import targets

Event = Literal["retain.completed", "consolidation.completed", "page.changed", "review.opened"]

HIDDEN = "********"
LONGEST_VALUE = 4096
LONGEST_TIMEOUT = 120
MOST_PAIRS = 32
HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
OUR_HEADERS = re.compile(r"host|connection|content-length|transfer-encoding|x-hindsight-.*", re.I)


def _check_url(text: str) -> str:
    try:
        url = httpx.URL(text := text.strip())
    except httpx.InvalidURL as error:
        raise ValueError(f"is not a valid URL: {error}") from None
    if url.scheme not in ("http", "https") or not url.host or not 0 < (url.port or 1) < 2**16:
        raise ValueError("must be an http or https URL, such as https://example.com/hooks")
    if url.userinfo:
        raise ValueError("must not hold a name or a password: put them in an Authorization header")
    if problem := targets.why_not_allowed(url.raw_host.decode()):
        raise ValueError(problem)
    return text


def _check_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not HEADER_NAME.fullmatch(name) or OUR_HEADERS.fullmatch(name):
            raise ValueError(f"{name!r} is not a header that a webhook may set")
        if not (value.isascii() and value.isprintable()):
            raise ValueError(f"the value of {name} must be one line of ASCII")
    return {name: value.strip() for name, value in headers.items()}


Value = Annotated[str, Field(max_length=LONGEST_VALUE)]
Url = Annotated[Value, AfterValidator(_check_url)]
Pairs = Annotated[dict[Id, Value], Field(max_length=MOST_PAIRS)]
Events = Annotated[
    list[Event], Field(min_length=1), AfterValidator(lambda events: list(dict.fromkeys(events)))
]


class HttpConfig(Input):
    method: Literal["POST", "PUT", "PATCH", "GET"] = "POST"
    timeout_seconds: int = Field(30, ge=1, le=LONGEST_TIMEOUT)
    headers: Annotated[Pairs, AfterValidator(_check_headers)] = {}
    params: Pairs = {}

    def hidden(self) -> Self:
        return self.model_copy(update={"headers": dict.fromkeys(self.headers, HIDDEN)})


class NewWebhook(Input):
    url: Url
    secret: Value | None = Field(None, description="Signs each delivery. With none, one is made.")
    event_types: Events = ["consolidation.completed"]
    enabled: bool = True
    http_config: HttpConfig = HttpConfig()


class WebhookChanges(Input):
    url: Url | None = None
    secret: Annotated[Value, Field(min_length=1)] | None = None
    event_types: Events | None = None
    enabled: bool | None = None
    http_config: HttpConfig | None = None
