"""Real workers, with Redis or the workers themselves taken away."""

import os
import signal
import subprocess

import redis

from tests.server import wait_for


def test_work_accepted_while_redis_is_away_is_done_once_it_is_back_empty(server):
    server.process.send_signal(signal.SIGSTOP)  # or it would start Redis again at once
    try:
        with redis.Redis(unix_socket_path=f"{server.sockets}/redis.sock") as broker:
            os.kill(broker.info()["process_id"], signal.SIGKILL)
        wait_for(lambda: server.http.get("/health/ready").json()["broker"] == "unreachable")
        request = {"items": [{"content": "The van is red."}], "async": True}
        operation = server.call("POST", "outage/memories", request)["operation_id"]
    finally:
        server.process.send_signal(signal.SIGCONT)
    wait_for(lambda: server.call("GET", f"outage/operations/{operation}")["status"] == "completed")
    assert server.call("GET", "outage/memories/list?type=world")["total"] == 1


def test_sweeps_go_on_while_no_worker_is_free_and_a_bank_is_locked(server):
    for bank in ("swept-locked", "swept"):
        server.call("PUT", bank, {})
        server.call(
            "POST", f"{bank}/mental-models", {"id": "van", "name": "Van", "source_query": "Which van?"}
        )
        server.settle(bank)
    worker = int(subprocess.check_output(["pgrep", "-P", str(server.process.pid), "-f", "celery.* worker"]))
    due = "SELECT public_id FROM knowledge_mentalmodel WHERE due_at IS NOT NULL AND bank_id = %s"
    os.killpg(worker, signal.SIGSTOP)
    try:
        with server.database() as database, server.database() as holder, holder.transaction():
            keys = dict(database.execute("SELECT public_id, id FROM banks_bank"))
            holder.execute("SELECT FROM banks_clock WHERE bank_id = %s FOR UPDATE", [keys["swept-locked"]])
            for bank in ("swept-locked", "swept"):
                database.execute(
                    "UPDATE knowledge_mentalmodel SET due_at = now() WHERE bank_id = %s", [keys[bank]]
                )
            request = {"items": [{"content": "The van is red."}], "async": True}
            lost = server.call("POST", "swept/memories", request)["operation_id"]
            database.execute("UPDATE banks_operation SET status = 'processing' WHERE public_id = %s", [lost])
            wait_for(lambda: server.call("GET", f"swept/operations/{lost}")["status"] == "pending")
            wait_for(lambda: not database.execute(due, [keys["swept"]]).fetchall())
    finally:
        os.killpg(worker, signal.SIGCONT)
    wait_for(lambda: server.call("GET", f"swept/operations/{lost}")["status"] == "completed")
