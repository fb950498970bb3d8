"""A whole server in processes of its own."""

import os
import re
import socket
import subprocess
import sys
import time
from functools import cached_property

import httpx
import psycopg

COMMAND = [sys.executable, "-m", "hindsight_web"]
PATIENCE = 300  # seconds; only a hang reaches it


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return value


class Server:
    def __init__(self, folder, program=COMMAND, cwd=None, **settings):
        self.folder, self.log, self.program, self.cwd = folder, folder / "log", program, cwd
        settings = {"DATA_DIR": folder / "data", "PORT": free_port(), "WORKERS": 1} | settings
        self.url = f"http://127.0.0.1:{settings['PORT']}"
        self.env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.env |= {f"HINDSIGHT_{name}": str(value) for name, value in settings.items()}
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE, trust_env=False)

    def __enter__(self):
        self.start()
        return self

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*self.program, "up"], env=self.env, cwd=self.cwd, stdout=log, stderr=log
            )
        wait_for(lambda: "is ready" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait(PATIENCE)

    def is_listening(self):
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.http.base_url.port))

    @property
    def setup_link(self):
        return re.search(r"http\S+/setup\S+", self.log.read_text())[0]

    @cached_property
    def sockets(self):
        ask = [sys.executable, "-c", "from hindsight_web.environment import SOCKET_DIR; print(SOCKET_DIR)"]
        return subprocess.check_output(ask, env=self.env, text=True).strip()

    def database(self):
        return psycopg.connect(host=f"{self.sockets}/postgres", user="hindsight", autocommit=True)

    def command(self, *arguments, stdin="", **settings):
        env = self.env | {f"HINDSIGHT_{name}": str(value) for name, value in settings.items()}
        return subprocess.run(
            [*self.program, *map(str, arguments)],
            env=env,
            cwd=self.cwd,
            input=stdin,
            capture_output=True,
            text=True,
        )

    def call(self, method, path, body=None):
        return self.http.request(method, f"/v1/default/banks/{path}", json=body).raise_for_status().json()

    def settle(self, bank_id):
        wait_for(lambda: not self.call("GET", f"{bank_id}/stats")["pending_operations"])
