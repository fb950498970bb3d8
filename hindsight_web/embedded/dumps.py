"""Dump and restore the database in use, embedded or not, with PostgreSQL's own programs."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE
from typing import IO, Any

from psycopg.conninfo import make_conninfo

from hindsight_web import environment
from hindsight_web.embedded import StartupError
from hindsight_web.embedded.downloads import program

# Our pg_restore begins every script with this, and servers before 17 refuse it.
NEWER_SETTING = b"SET transaction_timeout = 0;\n"


def dump(file: IO[bytes]) -> None:
    with _client("pg_dump", "--format=custom", stdout=file):
        pass


def restore(file: IO[bytes]) -> None:
    """Restore all or nothing: the script has its own COMMIT, which one that breaks off never reaches."""
    # The only comments are those of the extensions, which a plain owner of the database may not change.
    options = ["--file=-", "--single-transaction", "--no-owner", "--no-acl", "--no-comments"]
    with (
        _client("psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", stdin=PIPE, stdout=DEVNULL) as writer,
        _running([program("pg_restore"), *options], stdin=file, stdout=PIPE) as reader,
    ):
        assert reader.stdout and writer.stdin
        with suppress(BrokenPipeError), writer.stdin:  # psql has stopped, and will say why
            for line in reader.stdout:
                if line == NEWER_SETTING:
                    break
                writer.stdin.write(line)
            shutil.copyfileobj(reader.stdout, writer.stdin)
        for _ in reader.stdout:  # so that pg_restore fails only for a damaged file, which is then the cause
            pass


@contextmanager
def _client(name: str, *arguments: str, **streams: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Run a program that connects to the database. The password is kept where `ps` does not show it."""
    given = environment.database()
    password = {"PGPASSWORD": str(given.pop("password"))} if "password" in given else {}
    command = [program(name), "--dbname", make_conninfo("", **given), *arguments]
    with _running(command, env=os.environ | password, **streams) as process:
        yield process


@contextmanager
def _running(command: list[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Wait for a program at the end of the block, and raise what it said if it failed."""
    with tempfile.TemporaryFile("w+", errors="replace") as messages:
        with subprocess.Popen(command, stderr=messages, **options) as process:
            yield process
        if process.returncode:
            messages.seek(0)
            raise StartupError(" ".join(messages.read().split()) or f"{command[0]} was stopped.")
