"""The crash run: `make crash`.

Two web processes and two workers share one PostgreSQL and Redis, which they know only by URL. Clients
retain, recall and edit while processes are killed outright. Then every accepted item must be there once.
"""

import argparse
import itertools
import os
import random
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import quote

import django
import httpx

from tests.server import free_port, wait_for

BANKS = ["north", "south"]
CODE = re.compile(r"QX\d+")
PLACES = ["Leeds", "York", "Bristol", "Dover", "Perth"]


class Cluster:
    def __init__(self, stack, log):
        from hindsight_web.cli.up import SWEEPER, WORKER
        from hindsight_web.embedded import downloads, postgres, services
        from hindsight_web.embedded.children import Child
        from hindsight_web.startup import migrate

        database, broker = stack.enter_context(services.running())
        downloads.fetch_models()
        migrate()
        host = quote(str(postgres.SOCKETS), safe="")
        env = os.environ | {
            "HINDSIGHT_DATABASE_URL": f"postgres://hindsight@{host}/hindsight",
            "HINDSIGHT_REDIS_URL": f"unix://{services.REDIS_SOCKET}",
        }

        def start(name, command, **settings):
            return stack.enter_context(Child(name, command, signal.SIGKILL, env=env | settings, stderr=log))

        ports, web = [free_port(), free_port()], [sys.executable, "-m", "hindsight_web.wsgi"]
        self.urls = [f"http://127.0.0.1:{port}" for port in ports]
        self.children = [
            *(start("web", web, HINDSIGHT_PORT=str(port)) for port in ports),
            *(start("worker", [*WORKER, f"--hostname=w{number}"]) for number in (1, 2)),
            start("sweeper", SWEEPER),
            broker,
            database,
        ]
        self.kills = Counter()
        self.http = httpx.Client(timeout=120, trust_env=False)

    def kill(self, victims):
        for child in victims:
            os.killpg(child.process.pid, signal.SIGKILL)
            child.process.wait()
        self.kills[victims[0].name if len(victims) == 1 else "everything"] += 1

    def is_whole(self):
        """Start whatever has ended, as a supervisor would."""
        for child in self.children:
            if child.has_ended:
                child.stop()
                child.start()
        with suppress(httpx.TransportError):
            return all(self.http.get(f"{url}/health/ready").is_success for url in self.urls)

    def send(self, method, path, body=None):
        """The reply, or None if the process died under the request."""
        with suppress(httpx.TransportError):
            return self.http.request(method, f"{random.choice(self.urls)}/v1/default/banks/{path}", json=body)

    def get(self, path):
        return self.send("GET", path).raise_for_status().json()

    def listed(self, path):
        for offset in itertools.count(0, 1000):
            if not (items := self.get(f"{path}&limit=1000&offset={offset}")["items"]):
                return
            yield from items


class Clients:
    def __init__(self, cluster):
        self.cluster, self.stop = cluster, threading.Event()
        self.numbers, self.accepted, self.replies = itertools.count(1000), [], []

    def until_answered(self, kind, method, path, body):
        """Send again after a lost connection or a 503, as a client would."""
        while True:
            reply = self.cluster.send(method, path, body)
            self.replies.append((kind, reply.status_code if reply else "no answer"))
            if reply and reply.status_code != 503:
                return reply
            time.sleep(0.5)

    def retain(self, bank):
        """Appends, because an append that ran twice would show twice."""
        code = f"QX{next(self.numbers)}"
        item = {"content": f"Parcel {code} is stored at the {random.choice(PLACES)} depot."}
        item |= {"document_id": f"log-{random.randrange(4)}", "update_mode": "append"}
        body = {"items": [item], "async": random.random() < 0.7, "operation_id": str(uuid.uuid4())}
        if self.until_answered("retain", "POST", f"{bank}/memories", body).is_success:
            self.accepted.append(code)

    def recall(self, bank):
        self.until_answered("recall", "POST", f"{bank}/memories/recall", {"query": random.choice(PLACES)})

    def edit(self, bank):
        item = {"content": f"The {random.choice(PLACES)} depot opens at six.", "document_id": "notice"}
        self.until_answered("edit", "POST", f"{bank}/memories", {"items": [item]})
        if random.random() < 0.3:
            self.until_answered("edit", "DELETE", f"{bank}/documents/notice", None)

    def repeat(self, step):
        while not self.stop.wait(0.4):
            step(random.choice(BANKS))


def load_and_kill(cluster, rounds, pause):
    clients = Clients(cluster)
    steps = [clients.retain, clients.retain, clients.retain, clients.recall, clients.edit]
    with ThreadPoolExecutor(len(steps)) as threads:
        running = [threads.submit(clients.repeat, step) for step in steps]
        try:
            for victims in rounds * [*([child] for child in cluster.children), cluster.children]:
                time.sleep(pause)
                cluster.kill(victims)
                time.sleep(1)
                wait_for(cluster.is_whole)
        finally:
            clients.stop.set()
    for each in running:
        each.result()
    return clients


def report(cluster, clients):
    """Print the counts, and return whether all is well."""
    texts, facts, failed = Counter(), Counter(), 0
    for bank in BANKS:
        wait_for(lambda bank=bank: not cluster.get(f"{bank}/stats")["pending_operations"])
        failed += cluster.get(f"{bank}/operations?status=failed")["total"]
        for document in cluster.listed(f"{bank}/documents?q=log-"):
            texts.update(CODE.findall(cluster.get(f"{bank}/documents/{document['id']}")["original_text"]))
        for fact in cluster.listed(f"{bank}/memories/list?type=world"):
            facts.update(CODE.findall(fact["text"]))
    replies = Counter(clients.replies)
    faults = {
        "lost": sum(not (texts[code] and facts[code]) for code in clients.accepted),
        "present twice": sum(texts[code] > 1 or facts[code] > 1 for code in texts | facts),
        "failed operations": failed,
        "replies of 500": sum(count for (_, status), count in replies.items() if status == 500),
    }
    print("killed:", ", ".join(f"{name} {count}" for name, count in cluster.kills.items()))
    print(
        "replies:",
        ", ".join(f"{kind} {status}: {n}" for (kind, status), n in sorted(replies.items(), key=str)),
    )
    print(f"accepted: {len(clients.accepted)};", "; ".join(f"{name}: {n}" for name, n in faults.items()))
    return bool(clients.accepted) and not any(faults.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="each kills every process in turn, then all")
    parser.add_argument("--pause", type=float, default=4, help="seconds of work between kills")
    options = parser.parse_args()
    folder = tempfile.mkdtemp(prefix="hindsight-crash-")
    # Whatever this shell or a .env file says, only processes of this run are used, and killed.
    for name in ("DATABASE_URL", "REDIS_URL", "LLM_MODEL", "HOST", "PUBLIC_URL"):
        os.environ[f"HINDSIGHT_{name}"] = ""
    os.environ |= {"HINDSIGHT_DATA_DIR": folder, "HINDSIGHT_WORKERS": "1"}
    os.environ["DJANGO_SETTINGS_MODULE"] = "hindsight_web.settings"
    django.setup()
    with ExitStack() as stack, Path(folder, "log").open("w") as log:
        cluster = Cluster(stack, log)
        wait_for(cluster.is_whole)
        for bank in BANKS:
            cluster.send("PUT", bank, {})
            cluster.send(
                "POST",
                f"{bank}/knowledge-base/pages",
                {"name": "Hours", "source_query": "When do depots open?"},
            )
        if not report(cluster, load_and_kill(cluster, options.rounds, options.pause)):
            sys.exit(f"The crash run failed. Its data and logs are in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
