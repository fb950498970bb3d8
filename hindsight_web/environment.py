"""Every setting that an operator can give, read once from `HINDSIGHT_*` variables or `.env`."""

import hashlib
import json
import os
import re
import secrets
import sys
import tempfile
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Any

import platformdirs
from dotenv import load_dotenv
from psycopg import ProgrammingError
from psycopg.conninfo import conninfo_to_dict

APP = "hindsight-web"
IS_ROOT = os.geteuid() == 0
BANK_ROLES = ("reader", "curator", "admin")
LLM_OWN_PARAMETERS = {"model", "messages", "tools", "response_format", "stream", "timeout", "num_retries"}

load_dotenv(".env", encoding="utf-8-sig", interpolate=False)
# Our matrices are small, and numpy's idle threads would spin on the cores that the networks need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _text(name: str) -> str:
    return os.environ.get(f"HINDSIGHT_{name}", "").strip()


def _is_on(name: str) -> bool:
    return _text(name).lower() in {"1", "true", "on", "ok", "y", "yes"}


def _folder(name: str, for_root: str, for_user: Path) -> Path:
    # PostgreSQL runs as an unprivileged user, who cannot reach into root's home.
    return Path(_text(name) or (for_root if IS_ROOT else for_user)).expanduser().resolve()


def _number(name: str, default: int, highest: int = sys.maxsize) -> int:
    given = _text(name) or str(default)
    if not given.isdecimal() or not 0 < int(given) <= highest:
        limit = f" up to {highest}" if highest < sys.maxsize else ""
        sys.exit(f"{APP}: HINDSIGHT_{name} must be a positive whole number{limit}, not {given!r}.")
    return int(given)


def _networks(name: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(network) for network in _text(name).replace(",", " ").split()]
    except ValueError as error:
        sys.exit(f"{APP}: HINDSIGHT_{name} must look like 127.0.0.1,10.0.0.0/8: {error}.")


def _llm_options(name: str, *, allowed: str = "") -> dict[str, Any]:
    """A JSON object of litellm's parameters. No message repeats it, since it may hold a key."""
    try:
        options = json.loads(_text(name) or "{}")
    except ValueError as error:
        sys.exit(f"{APP}: HINDSIGHT_{name} is not valid JSON: {error}. Put it in single quotes.")
    if not isinstance(options, dict):
        sys.exit(f'{APP}: HINDSIGHT_{name} must be a JSON object, such as {{"temperature": 0.2}}.')
    if ours := sorted(options.keys() & LLM_OWN_PARAMETERS - {allowed}):
        sys.exit(f"{APP}: HINDSIGHT_{name} cannot set {', '.join(ours)}.")
    return options


def _further_model(name: str) -> dict[str, Any]:
    """A model's name, or a JSON object with `model` and options of its own. Empty if there is none."""
    if not (given := _text(name)):
        return {}
    options = _llm_options(name, allowed="model") if given.startswith("{") else {"model": given}
    if not (isinstance(options.get("model"), str) and options["model"]):
        sys.exit(f'{APP}: HINDSIGHT_{name} must be a model\'s name, or a JSON object with "model".')
    return options


def _oidc_issuer(name: str) -> str:
    given = _text(name).removesuffix("/.well-known/openid-configuration").rstrip("/")
    secure = r"(https://[^/?#@\s]+|http://(localhost|127\.0\.0\.1|\[::1\])(:\d+)?)(/[^?#\s]*)?"
    if given and not re.fullmatch(secure, given):
        sys.exit(f"{APP}: HINDSIGHT_{name} must look like https://login.example.com, not {given!r}.")
    return given


def _group_roles(name: str) -> dict[str, str | dict[str, str]]:
    """A JSON object that gives each group "site admin", or an object of roles by bank id."""
    example = '{"ops": "site admin", "support": {"handbook": "curator", "team-*": "reader"}}'
    try:
        groups = json.loads(_text(name) or "{}")
    except ValueError as error:
        sys.exit(f"{APP}: HINDSIGHT_{name} is not valid JSON: {error}. Put it in single quotes.")
    if not (isinstance(groups, dict) and groups):
        sys.exit(f"{APP}: HINDSIGHT_{name} must name the groups that may sign in, as in {example}.")
    for group, roles in groups.items():
        by_bank = isinstance(roles, dict) and all(role in BANK_ROLES for role in roles.values())
        if not (by_bank or roles == "site admin"):
            sys.exit(
                f'{APP}: HINDSIGHT_{name} must give {group!r} either "site admin" or, for each bank, '
                f"one of {', '.join(BANK_ROLES)}, as in {example}."
            )
    return groups


DATA_DIR = _folder("DATA_DIR", f"/var/lib/{APP}", platformdirs.user_data_path(APP))
CACHE_DIR = _folder("CACHE_DIR", f"/var/cache/{APP}", platformdirs.user_cache_path(APP))
# Socket paths end at about 100 characters, so they cannot live in the data folder.
SOCKET_DIR = Path("/tmp", f"{APP}-{os.geteuid()}-{hashlib.sha256(bytes(DATA_DIR)).hexdigest()[:12]}")

HOST = _text("HOST") or "127.0.0.1"
PORT = _number("PORT", 8888, highest=65535)
PUBLIC_URL = _text("PUBLIC_URL").rstrip("/")
if PUBLIC_URL and not re.fullmatch(r"https?://[^/?#@\s]+", PUBLIC_URL):
    sys.exit(f"{APP}: HINDSIGHT_PUBLIC_URL must look like https://memory.example.com, not {PUBLIC_URL!r}.")
OIDC_ISSUER = _oidc_issuer("OIDC_ISSUER")  # with none, people log in by password alone
OIDC_CLIENT_ID = _text("OIDC_CLIENT_ID")
if bool(OIDC_ISSUER) != bool(OIDC_CLIENT_ID):
    sys.exit(f"{APP}: set both HINDSIGHT_OIDC_ISSUER and HINDSIGHT_OIDC_CLIENT_ID, or neither.")
OIDC_CLIENT_SECRET = _text("OIDC_CLIENT_SECRET")
OIDC_ROLES = _group_roles("OIDC_ROLES") if OIDC_ISSUER else {}
OIDC_GROUPS_CLAIM = _text("OIDC_GROUPS_CLAIM") or "groups"
OIDC_SCOPES = _text("OIDC_SCOPES").replace(",", " ").split()
OIDC_NAME = _text("OIDC_NAME")
OIDC_SESSION_HOURS = _number("OIDC_SESSION_HOURS", 12, highest=14 * 24)
KEY_RATE = _number("KEY_RATE", 1200)
WEBHOOK_NETWORKS = _networks("WEBHOOK_NETWORKS")
LOG_REQUESTS = _is_on("LOG_REQUESTS")
DATABASE_URL = _text("DATABASE_URL")
if not DATABASE_URL:  # libpq's variables are meant for some other database than the embedded one
    for _name in [name for name in os.environ if re.fullmatch("PG[A-Z]+", name)]:
        del os.environ[_name]
REDIS_URL = _text("REDIS_URL")
WEB_THREADS = _number("WEB_THREADS", 16)
WORKERS = _number("WORKERS", 2)
API_KEY = _text("API_KEY")  # sent by the command line
DEBUG = _is_on("DEBUG")
EMBEDDING_MODEL = _text("EMBEDDING_MODEL") or "sentence-transformers/all-MiniLM-L6-v2"
LLM_MODEL = _text("LLM_MODEL")  # a litellm name; with none, the local engine runs
LLM_BASE_URL = _text("LLM_BASE_URL")
LLM_API_KEY = _text("LLM_API_KEY")
LLM_OPTIONS = _llm_options("LLM_OPTIONS")
LLM_BACKGROUND_MODEL = _further_model("LLM_BACKGROUND_MODEL")
LLM_FALLBACK_MODEL = _further_model("LLM_FALLBACK_MODEL")
LLM_TIMEOUT = _number("LLM_TIMEOUT", 120)
LLM_CONCURRENCY = _number("LLM_CONCURRENCY", 4)
LLM_DAILY_TOKENS = _number("LLM_DAILY_TOKENS", 5_000_000)
RERANKER_MODEL = _text("RERANKER_MODEL") or "cross-encoder/ms-marco-MiniLM-L6-v2"


def address() -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(HOST, HOST)
    return f"http://{f'[{host}]' if ':' in host else host}:{PORT}"


def database() -> dict[str, Any]:
    """Connection parameters. The URL is read by libpq, so it means what it does to `psql`."""
    if not DATABASE_URL:
        return {
            "host": str(SOCKET_DIR / "postgres"),
            "port": "5432",
            "user": "hindsight",
            "dbname": "hindsight",
        }
    try:
        return conninfo_to_dict(DATABASE_URL)
    except ProgrammingError:  # its message would show the password
        sys.exit(f"{APP}: HINDSIGHT_DATABASE_URL must look like postgres://user:password@host/database.")


def secret_key() -> str:
    """The key that was given, or else one made on the first run and kept in the data folder."""
    if given := _text("SECRET_KEY"):
        return given
    path = DATA_DIR / "secret-key"
    try:
        if not path.exists():
            DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=DATA_DIR) as draft, suppress(FileExistsError):
                print(secrets.token_urlsafe(50), file=draft, flush=True)
                os.link(draft.name, path)  # whole or not at all, when two processes start together
        return path.read_text().strip()
    except OSError as error:
        sys.exit(f"{APP}: cannot use the data folder {DATA_DIR}: {error.strerror}. Set HINDSIGHT_DATA_DIR.")
