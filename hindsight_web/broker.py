"""How Redis is reached. Its URL means what it does to redis-py, and is respelt for Celery."""

import re
from typing import Any
from urllib.parse import quote, urlsplit

import redis
from redis.connection import parse_url

KEY_PREFIX = "hindsight-web:"  # of every key and channel, since other applications may share the server
QUEUE = "work"
TIMEOUT_SECONDS = 2
TRANSPORT_OPTIONS = {
    "global_keyprefix": KEY_PREFIX,
    "socket_connect_timeout": TIMEOUT_SECONDS,
    "socket_timeout": TIMEOUT_SECONDS,  # longer than the second for which a worker blocks on its queue
}
ADDRESS_PARTS = {"host", "port", "path", "db", "username", "password", "connection_class"}
TLS_OPTIONS = {
    "ssl_ca_certs",
    "ssl_ca_path",
    "ssl_certfile",
    "ssl_keyfile",
    "ssl_password",
    "ssl_cert_reqs",
    "ssl_check_hostname",
}


def for_celery(url: str) -> tuple[str, dict[str, Any] | None]:
    """Return Celery's URL and its TLS options. No `ValueError` repeats the URL, which may hold a password."""
    try:
        parts, address = parse_url(url), urlsplit(url)
    except ValueError:
        raise ValueError("must look like redis://:password@host:6379/0, rediss://… or unix:///path") from None
    uses_tls = address.scheme == "rediss"
    known = ADDRESS_PARTS | TLS_OPTIONS if uses_tls else ADDRESS_PARTS
    if unknown := sorted(parts.keys() - known):
        raise ValueError(f"cannot take the option {', '.join(unknown)} with {address.scheme}://")
    user, password = (quote(parts.get(name, ""), safe="") for name in ("username", "password"))
    login, number = f"{user}:{password}@" if user or password else "", parts.get("db", 0)
    if address.scheme == "unix":
        return f"redis+socket://{login}{quote(parts.get('path', ''))}?virtual_host={number}", None
    if not re.fullmatch(r"/?[0-9]*/?", address.path):
        raise ValueError("must name its database by a number, as in redis://host/1")
    host = parts.get("host", "localhost")
    place = f"{f'[{host}]' if ':' in host else host}:{parts.get('port', 6379)}"
    # Given no TLS options, Celery would accept any certificate.
    tls = {"ssl_cert_reqs": "required"} | {name: parts[name] for name in parts.keys() & TLS_OPTIONS}
    return f"{address.scheme}://{login}{place}/{number}", tls if uses_tls else None


def why_unreachable(url: str) -> str | None:
    """Ping Redis, and return the cause if that fails."""
    timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
    try:
        with redis.Redis.from_url(url, **timeouts) as client:
            client.ping()
    except redis.RedisError as error:
        return str(error).rstrip(".") or type(error).__name__
    return None
