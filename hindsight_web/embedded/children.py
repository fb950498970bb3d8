"""Child processes that never outlive us, even when we are killed outright."""

import os
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from hindsight_web.embedded import StartupError

GRACE_SECONDS = 10
START_SECONDS = 300  # PostgreSQL may have a crash to recover from


class Child:
    def __init__(
        self, name: str, command: list[str], stop_with: signal.Signals = signal.SIGTERM, **options: Any
    ) -> None:
        self.name, self.command, self.stop_with, self.options = name, command, stop_with, options

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        # In a group of its own, Ctrl-C reaches only us, and we stop the children in order.
        self.process = subprocess.Popen(
            self.command, stdin=subprocess.DEVNULL, process_group=0, **self.options
        )
        # The guard waits on a pipe that the kernel closes when we die, however we die.
        stop = f"kill -{self.stop_with.name.removeprefix('SIG')} {self.process.pid}"
        self.guard = subprocess.Popen(
            ["/bin/sh", "-c", f"read _; {stop} 2>/dev/null"], stdin=subprocess.PIPE, process_group=0
        )

    def stop(self) -> None:
        self.process.send_signal(self.stop_with)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        self.guard.kill()
        self.guard.communicate()

    @property
    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def wait_until(self, ready: Callable[[], bool], hint: str = "see the messages above") -> None:
        deadline = time.monotonic() + START_SECONDS
        while not ready():
            if self.has_ended or time.monotonic() > deadline:
                raise StartupError(f"{self.name} did not start: {hint}.")
            time.sleep(0.05)
