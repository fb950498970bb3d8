"""The addresses that a webhook may be sent to: public ones, and those that the operator allows."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings

from banks.errors import Refusal

NAT64 = ip_network("64:ff9b::/96")
REMEDY = "An operator can allow its network in HINDSIGHT_WEBHOOK_NETWORKS."


def is_allowed(text: str) -> bool:
    address = _unwrapped(ip_address(text))
    if any(address in network for network in settings.WEBHOOK_NETWORKS):
        return True
    is_special = address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    return address.is_global and not is_special


def addresses_of(host: str) -> list[str]:
    """Look up the host's allowed addresses.

    Connect to these, and not to the name: a second look-up could give an address that was not checked.
    """
    try:
        found = _look_up(host)
    except (OSError, UnicodeError):
        raise Refusal(f"The host {host} was not found.") from None
    if not (allowed := list(filter(is_allowed, found))):
        raise Refusal(f"The host {host} has no public address. {REMEDY}")
    return allowed


def why_not_allowed(host: str) -> str | None:
    """Say why a host is not allowed, where that is known without asking DNS."""
    with suppress(OSError, UnicodeError):
        found = ["127.0.0.1", "::1"] if host == "localhost" else _look_up(host, socket.AI_NUMERICHOST)
        if not any(map(is_allowed, found)):
            return f"{host} is not a public address. {REMEDY}"
    return None


def _look_up(host: str, flags: int = 0) -> list[str]:
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM, flags=flags)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one leads to."""
    if isinstance(address, IPv4Address):
        return address
    if address in NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
