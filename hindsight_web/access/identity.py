"""Find out who is calling."""

import re
from contextlib import suppress
from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port

from banks.access.accounts import HOW_TO_BEGIN, has_accounts
from banks.access.callers import Caller
from banks.access.keys import use_key
from banks.errors import Forbidden, Unauthorised

PROXY_HEADER = re.compile(r"forwarded|^via$|-ip$|^x-original-|^x-envoy-|^cdn-loop$", re.IGNORECASE)


def identify(request: HttpRequest, *, takes_keys: bool) -> Caller:
    if not has_accounts():
        if stranger := _not_local(request):
            raise Forbidden(f"This server has no account yet, so it refuses {stranger}. {HOW_TO_BEGIN}")
        return Caller(is_owner=True)
    if takes_keys and (header := request.headers.get("Authorization")):
        scheme, _, secret = header.partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthorised("Send the API key as `Authorization: Bearer KEY`.")
        return Caller(key=use_key(secret.strip()))
    return Caller(user=request.user if request.user.is_authenticated else None)


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host.strip("[]")).is_loopback
    return host == "localhost"


def _not_local(request: HttpRequest) -> str | None:
    if not is_loopback(request.META.get("REMOTE_ADDR", "")):
        return "requests from other machines"
    if not is_loopback(split_domain_port(request.get_host())[0]):
        return "requests for another host name"
    if _shows_a_proxy(request):
        return "requests through a proxy"
    return "requests from other sites" if _is_cross_site(request) else None


def _shows_a_proxy(request: HttpRequest) -> bool:
    names_a_port = bool(split_domain_port(request.get_host())[1])
    return (
        bool(settings.PUBLIC_URL)
        or any(PROXY_HEADER.search(name) for name in request.headers)
        or request.META["SERVER_PROTOCOL"] != "HTTP/1.1"  # nginx's bare proxy_pass speaks 1.0
        or (not names_a_port and request.get_port() != "80")  # a direct client names the port that it dialled
    )


def _is_cross_site(request: HttpRequest) -> bool:
    headers, own = request.headers, f"{request.scheme}://{request.get_host()}"
    if not all(f"{headers.get(name, own)}/".startswith(f"{own}/") for name in ("Origin", "Referer")):
        return True
    # The site whose link was followed cannot read the answer.
    is_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    return not is_link and headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
