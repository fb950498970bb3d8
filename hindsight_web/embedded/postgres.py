"""A PostgreSQL of our own, on a Unix socket in a private folder."""

import os
import pwd
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

from hindsight_web import environment
from hindsight_web.embedded import StartupError
from hindsight_web.embedded.children import Child
from hindsight_web.embedded.downloads import program

NAME = "hindsight"  # of the role and of the database
CLUSTER = environment.DATA_DIR / "postgres"
SOCKETS = environment.SOCKET_DIR / "postgres"
LOG = environment.DATA_DIR / "postgres.log"
TUNING = {
    "listen_addresses": "",
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "random_page_cost": "1.1",
    "jit": "off",  # compiling takes longer than our queries do
    "log_min_error_statement": "panic",  # statements and row details hold users' text
    "log_error_verbosity": "terse",
}


@contextmanager
def running(lock: int) -> Iterator[Child]:
    _make_private(SOCKETS)
    if not CLUSTER.exists():
        _initialise()
    command = [program("postgres"), "-D", _reachable(CLUSTER), "-k", str(SOCKETS)]
    command += [f"--{name}={value}" for name, value in TUNING.items()]
    with (
        LOG.open("w") as log,
        Child(
            "PostgreSQL", command, signal.SIGINT, cwd=CLUSTER, stderr=log, pass_fds=[lock], **_as_owner()
        ) as child,
    ):
        child.wait_until(answers, f"see {LOG}")
        with connect() as database:
            if not database.execute("SELECT 1 FROM pg_database WHERE datname = %s", [NAME]).fetchall():
                database.execute(f"CREATE DATABASE {NAME}")
        yield child


def answers() -> bool:
    try:
        connect().close()
    except psycopg.OperationalError:
        return False
    return True


def connect() -> psycopg.Connection:
    return psycopg.connect(host=str(SOCKETS), port=5432, user=NAME, dbname="postgres", autocommit=True)


def _initialise() -> None:
    draft = CLUSTER.with_suffix(".new")  # renamed when whole, so that an interrupted start is harmless
    shutil.rmtree(draft, ignore_errors=True)
    _make_private(draft)
    command = [program("initdb"), "-D", _reachable(draft), "-U", NAME, "--auth=trust", "--encoding=UTF8"]
    command += ["--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    try:
        subprocess.run(command, cwd=draft, capture_output=True, text=True, check=True, **_as_owner())
    except PermissionError as error:
        raise StartupError(
            f"PostgreSQL runs as the user nobody, who cannot reach {environment.CACHE_DIR}. "
            "Set HINDSIGHT_CACHE_DIR to a folder that every user can read."
        ) from error
    except subprocess.CalledProcessError as error:
        raise StartupError(f"could not create the database: {' '.join(error.stderr.split())}") from error
    draft.rename(CLUSTER)


def _as_owner() -> dict[str, Any]:
    """How to run PostgreSQL: it refuses root, and must not take a port or a folder from PG* variables."""
    options: dict[str, Any] = {"env": {"PATH": os.defpath, "LC_ALL": "C"}}
    if environment.IS_ROOT:
        nobody = pwd.getpwnam("nobody")
        options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    return options


def _make_private(folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    if environment.IS_ROOT:
        os.chown(folder, _as_owner()["user"], _as_owner()["group"])


def _reachable(folder: Path) -> str:
    """The path of a child's working folder that needs no right to the folders above it.

    Root's data folder can so stay closed to other users, wherever it lies.
    """
    return "/proc/self/cwd" if environment.IS_ROOT and Path("/proc/self/cwd").exists() else str(folder)
