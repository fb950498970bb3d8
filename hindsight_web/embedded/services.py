"""Start the services that were given no URL, for one owner of the data folder at a time."""

import fcntl
import os
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from subprocess import DEVNULL

from hindsight_web import environment
from hindsight_web.embedded import StartupError, postgres
from hindsight_web.embedded.children import GRACE_SECONDS, Child
from hindsight_web.embedded.downloads import SERVICES_DIR, is_fetched, program

REDIS_SOCKET = environment.SOCKET_DIR / "redis.sock"
REDIS_LOG = environment.DATA_DIR / "redis.log"
OWNER_LOCK = environment.DATA_DIR / "owner.lock"


@contextmanager
def running() -> Iterator[list[Child]]:
    with ExitStack() as stack:
        children = []
        if not (environment.DATABASE_URL and environment.REDIS_URL):
            lock = stack.enter_context(_data_folder())
            stack.enter_context(_socket_folder())
            if not environment.DATABASE_URL:
                children.append(stack.enter_context(postgres.running(lock)))
            if not environment.REDIS_URL:
                children.append(stack.enter_context(_redis(lock)))
        yield children


def are_running() -> bool:
    return bool(environment.DATABASE_URL or postgres.answers()) and bool(
        environment.REDIS_URL or _redis_answers()
    )


def are_installed() -> bool:
    """Whether they would start with nothing fetched and no database made."""
    return is_fetched(SERVICES_DIR) and bool(environment.DATABASE_URL or postgres.CLUSTER.exists())


def are_in_use() -> bool:
    """Whether a process has the data folder, even one whose services are down."""
    if not OWNER_LOCK.exists():
        return False
    with OWNER_LOCK.open() as owner:
        return not _try_lock(owner.fileno(), 0)


@contextmanager
def _data_folder() -> Iterator[int]:
    """Hold the folder's lock. The services inherit it, so it lasts until the last of them is gone."""
    environment.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = environment.DATA_DIR
    with OWNER_LOCK.open("a") as owner, (folder / "services.lock").open("a") as services:
        # With no owner, services that still hold their lock are stopping after a crash: wait for them.
        if not (_try_lock(owner.fileno(), 0) and _try_lock(services.fileno(), 3 * GRACE_SECONDS)):
            raise StartupError(
                f"the data folder {folder} is in use by another hindsight-web. "
                "Stop that one, or set HINDSIGHT_DATA_DIR."
            )
        yield services.fileno()


def _try_lock(lock: int, seconds: float) -> bool:
    """Try for this long to lock an open file."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.1)
        else:
            return True


@contextmanager
def _socket_folder() -> Iterator[None]:
    folder = environment.SOCKET_DIR
    if os.path.lexists(folder):
        if folder.lstat().st_uid != os.geteuid():
            raise StartupError(f"{folder} belongs to another user. Remove it, or set HINDSIGHT_DATA_DIR.")
        shutil.rmtree(folder)
    folder.mkdir(mode=0o700)
    if environment.IS_ROOT:
        folder.chmod(0o711)  # PostgreSQL's user passes through to its own private folder
    try:
        yield
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _redis(lock: int) -> Iterator[Child]:
    # Redis saves nothing: a message only wakes a worker, and the work itself is in PostgreSQL.
    command = [program("redis-server"), "--port", "0", "--save", "", "--logfile", str(REDIS_LOG)]
    command += ["--unixsocket", str(REDIS_SOCKET), "--unixsocketperm", "600", "--loglevel", "warning"]
    with Child("Redis", command, cwd=environment.DATA_DIR, stdout=DEVNULL, pass_fds=[lock]) as child:
        child.wait_until(_redis_answers, f"see {REDIS_LOG}")
        yield child


def _redis_answers() -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(REDIS_SOCKET)) == 0
