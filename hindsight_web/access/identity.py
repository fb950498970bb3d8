"""Find out who is calling."""

from contextlib import suppress
from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port

from banks.access.accounts import HOW_TO_BEGIN, has_accounts
from banks.access.callers import Caller
from banks.access.keys import use_key
from banks.errors import Forbidden, Unauthorised

PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")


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
    # A proxy need not add a header, so a server that is set up for one takes nothing to be local.
    if settings.PUBLIC_URL or any(name.lower().startswith(PROXY_HEADERS) for name in request.headers):
        return "requests through a proxy"
    return "requests from other sites" if _is_cross_site(request) else None


def _is_cross_site(request: HttpRequest) -> bool:
    headers, own = request.headers, f"{request.scheme}://{request.get_host()}"
    if request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document":
        return False  # a link that was followed: the other site cannot read the answer
    return headers.get("Origin", own) != own or headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
