"""Real workers, with Redis taken away."""

import os
import signal
import subprocess
import sys

import redis

from tests.server import wait_for


def test_work_accepted_while_redis_is_away_is_done_once_it_is_back_empty(server):
    ask = [sys.executable, "-c", "from hindsight_web.environment import SOCKET_DIR; print(SOCKET_DIR)"]
    sockets = subprocess.check_output(ask, env=server.env, text=True).strip()
    server.process.send_signal(signal.SIGSTOP)  # or it would start Redis again at once
    try:
        with redis.Redis(unix_socket_path=f"{sockets}/redis.sock") as broker:
            os.kill(broker.info()["process_id"], signal.SIGKILL)
        wait_for(lambda: server.http.get("/health/ready").json()["broker"] == "unreachable")
        request = {"items": [{"content": "The van is red."}], "async": True}
        operation = server.call("POST", "outage/memories", request)["operation_id"]
    finally:
        server.process.send_signal(signal.SIGCONT)
    wait_for(lambda: server.call("GET", f"outage/operations/{operation}")["status"] == "completed")
    assert server.call("GET", "outage/memories/list?type=world")["total"] == 1
