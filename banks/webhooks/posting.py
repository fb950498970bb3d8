"""One attempt at a delivery: a signed request to an address that was checked."""

import asyncio
import hmac
import ssl
from contextlib import suppress
from functools import cache

import httpx

from banks.errors import Refusal
from banks.models import Delivery, Webhook
from banks.webhooks import targets
from banks.webhooks.request import HttpConfig

SECONDS_TO_CONNECT = 10  # to each of a host's addresses


def post(webhook: Webhook, delivery: Delivery) -> int:
    """Send a delivery, and return the reply's status. Its body is not read, and no redirect is followed."""
    config, url = HttpConfig(**webhook.http_config), httpx.URL(webhook.url)
    body = delivery.body.encode()
    headers = httpx.Headers({"Content-Type": "application/json", "User-Agent": "hindsight-web"})
    headers.update(config.headers)
    headers["X-Hindsight-Event"] = delivery.event_type
    headers["X-Hindsight-Event-Id"] = str(delivery.event_id)
    headers["X-Hindsight-Signature"] = f"sha256={hmac.digest(webhook.secret.encode(), body, 'sha256').hex()}"
    headers["Host"], host = url.netloc.decode(), url.raw_host.decode()
    url = url.copy_merge_params(config.params) if config.params else url
    extensions = {"sni_hostname": host, "timeout": {"connect": SECONDS_TO_CONNECT}}
    requests = [
        httpx.Request(
            config.method, url.copy_with(host=address), headers=headers, content=body, extensions=extensions
        )
        for address in targets.addresses_of(host)
    ]
    try:
        # httpx times each read, so a reply that came a byte at a time would never end.
        return asyncio.run(asyncio.wait_for(_first_reply(requests), config.timeout_seconds))
    except (TimeoutError, httpx.TimeoutException):
        raise Refusal("The receiver did not answer in time.") from None
    except (httpx.ConnectError, ssl.SSLError) as error:
        raise Refusal(f"The connection failed: {error}") from None
    except httpx.TransportError:  # its message may quote the reply
        raise Refusal("The receiver hung up, or did not answer in HTTP.") from None


async def _first_reply(requests: list[httpx.Request]) -> int:
    async with httpx.AsyncHTTPTransport(verify=_certificates()) as transport:
        for request in requests[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return (await transport.handle_async_request(request)).status_code
        return (await transport.handle_async_request(requests[-1])).status_code


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
