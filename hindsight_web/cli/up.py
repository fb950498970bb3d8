"""Start everything: the database, the broker, the web server and the workers."""

import argparse
import os
import signal
import sys
import time
from contextlib import ExitStack, suppress
from subprocess import DEVNULL
from typing import Any

import django
import httpx
from django.db import connection

from hindsight_web import environment, hosts, startup
from hindsight_web.embedded import StartupError, downloads, services
from hindsight_web.embedded.children import Child

# Celery warns root about pickle, which we do not accept.
CELERY = [
    sys.executable,
    "-W",
    "ignore:You're running the worker",
    "-m",
    "celery",
    "--quiet",
    "--app",
    "hindsight_web.celery",
]
LOW_PRIORITY = ["nice", "-n", "15"]  # so that background work does not slow recall
WORKER = [*CELERY, "worker", f"--concurrency={environment.WORKERS}"]
WORKER += ["--without-gossip", "--without-mingle", "--without-heartbeat"]
SWEEPER = [sys.executable, "-m", "hindsight_web.sweeper"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--needs-account", action="store_true", help="do not start before there is an admin, even on loopback"
    )
    parser.epilog = "Settings are HINDSIGHT_* variables, or a .env file in the current folder."


def run(options: argparse.Namespace) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, _interrupt)
    startup.check_port()
    django.setup()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        children = stack.enter_context(services.running())
        downloads.fetch_models()
        startup.check_broker()
        startup.migrate()
        advice = _how_to_share()
        if advice and options.needs_account:
            raise StartupError("will not start with no account. Create one: `hindsight-web admin NAME`.")
        startup.check_may_serve()
        hosts.check_secret_key()
        web = Child("The web server", [sys.executable, "-m", "hindsight_web.wsgi"], **_elsewhere())
        # SIGQUIT does not wait for running operations: their leases end, and they run again.
        # The worker logs to stderr. Its stdout has only Celery's advice on a second Ctrl-C, which we ignore.
        ours = [
            web,
            Child("The worker", LOW_PRIORITY + WORKER, signal.SIGQUIT, stdout=DEVNULL, **_elsewhere()),
            Child("The sweeper", SWEEPER, **_elsewhere()),
        ]
        children += [stack.enter_context(child) for child in ours]
        web.wait_until(_is_ready)
        connection.close()  # from now on the sweeper announces this host
        address = environment.PUBLIC_URL or environment.address()
        data = "in your PostgreSQL" if environment.DATABASE_URL else environment.DATA_DIR
        print(f"hindsight-web is ready: open {address}  (Ctrl-C stops it)\nData: {data}{advice}", flush=True)
        _keep_alive(children)


def _how_to_share() -> str:
    from banks.access.accounts import has_accounts, setup_token

    if has_accounts():
        return ""
    link = f"{environment.address()}/setup?token={setup_token()}"
    way = "hindsight-web admin NAME" if environment.PUBLIC_URL else link
    return f"\nTo share this server, create its first admin: {way}"


def _elsewhere() -> dict[str, Any]:
    """Python and Celery import from the working folder, where a user may have a `memory.py` of their own."""
    resolved = {
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
        "HINDSIGHT_DATA_DIR": str(environment.DATA_DIR),
        "HINDSIGHT_CACHE_DIR": str(environment.CACHE_DIR),
    }
    return {"cwd": sys.prefix, "env": dict(os.environ) | resolved}


def _interrupt(*_: object) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.SIG_IGN)  # make passes on a signal that we may have had already
    raise KeyboardInterrupt


def _is_ready() -> bool:
    try:
        # Not its status: a server whose disk is nearly full must start, so that something can be deleted.
        return (
            httpx.get(f"{environment.address()}/health/ready", trust_env=False).json()["models"] == "loaded"
        )
    except httpx.TransportError:
        return False


def _keep_alive(children: list[Child]) -> None:
    while True:
        time.sleep(1)
        for child in children:
            if child.has_ended:
                print(f"{child.name} ended; starting it again.", file=sys.stderr, flush=True)
                child.stop()
                child.start()
