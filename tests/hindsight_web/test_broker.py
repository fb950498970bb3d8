"""A Redis of the operator's own: shared with other applications, behind TLS, or silent."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
import redis
from kombu import Connection
from kombu.exceptions import OperationalError

from hindsight_web import broker
from hindsight_web.embedded.downloads import program
from tests.server import Server, free_port, wait_for

PASSWORD, IN_URL = "p@ss;w/rd", "p%40ss%3Bw%2Frd"
NOTE = {"items": [{"content": "The van is red."}], "async": True}


class Redis:
    """Listens on a plain port, a TLS port and a socket. Its certificate is for 127.0.0.1 alone."""

    def __init__(self, folder):
        self.port, self.tls_port = free_port(), free_port()
        self.certificate, key, self.socket = folder / "redis.crt", folder / "redis.key", folder / "s"
        make = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=tests".split()
        make += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", self.certificate]
        subprocess.run([program("openssl"), *make], check=True, capture_output=True)
        command = [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]
        command += ["--unixsocket", self.socket.name, "--requirepass", PASSWORD, "--tls-port", self.tls_port]
        command += ["--tls-cert-file", self.certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
        self.process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL)
        self.url = f"redis://:{IN_URL}@127.0.0.1:{self.port}"
        self.tls_url = f"rediss://:{IN_URL}@127.0.0.1:{self.tls_port}"
        wait_for(lambda: not broker.why_unreachable(self.url))

    def database(self, number):
        return redis.Redis.from_url(self.url, db=number, decode_responses=True)

    @contextmanager
    def silent(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


@pytest.fixture
def theirs(tmp_path):
    running = Redis(tmp_path)
    yield running
    running.process.kill()
    running.process.wait()


def send(url):
    address, tls = broker.for_celery(url)
    with Connection(address, ssl=tls, transport_options=broker.TRANSPORT_OPTIONS) as connection:
        connection.ensure_connection(max_retries=0)
        connection.SimpleQueue(broker.QUEUE).put("wake")


def test_every_spelling_of_a_database_reaches_it(theirs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    socket = f"/proc/self/cwd/{theirs.socket.name}" if sys.platform == "linux" else theirs.socket
    urls = [
        theirs.url,
        f"{theirs.url}?db=1",
        f"{theirs.url}/2",
        f"redis://127.0.0.1:{theirs.port}/?db=3&password={IN_URL}",
        f"unix://default:{IN_URL}@{socket}?db=4",
        f"{theirs.tls_url}?db=5&ssl_ca_certs={theirs.certificate}",
        f"{theirs.tls_url}/6?ssl_cert_reqs=none",
    ]
    for number, url in enumerate(urls):
        assert broker.why_unreachable(url) is None
        send(url)
        assert theirs.database(number).llen("hindsight-web:work") == 1, url


def test_a_certificate_from_an_unknown_authority_or_for_another_name_is_refused(theirs):
    misnamed = f"{theirs.tls_url.replace('127.0.0.1', 'localhost')}?ssl_ca_certs={theirs.certificate}"
    for url in (theirs.tls_url, misnamed):
        assert "certificate verify failed" in broker.why_unreachable(url)
        with pytest.raises(OperationalError, match="certificate verify failed"):
            send(url)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("amqp://:hunter2@host", "must look like"),
        ("redis://:hunter2/x@host", "must look like"),
        ("redis://:hunter2@host?db=one", "must look like"),
        ("redis://:hunter2@host/memory", "by a number"),
        ("redis://:hunter2@host?ssl_ca_certs=ca.pem", "ssl_ca_certs with redis://"),
        ("rediss://:hunter2@host?database=1", "option database"),
    ],
)
def test_a_bad_url_is_refused_with_its_cause_and_without_its_password(url, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        broker.for_celery(url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.server
def test_a_server_keeps_to_itself_on_a_shared_redis_and_outlasts_its_silence(theirs, tmp_path):
    shared, elsewhere = theirs.database(1), theirs.database(2)
    shared.lpush("celery", foreign_task := json.dumps({"headers": {"task": "shop.send_invoice"}}))
    foreign = dict.fromkeys(["CELERY_BROKER_URL", "BROKER_URL", "CELERY_RESULT_BACKEND"], f"{theirs.url}/2")
    foreign |= {"DJANGO_SETTINGS_MODULE": "shop.settings", "PGOPTIONS": "-c search_path=shop"}
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in foreign.items()))
    url = f"{theirs.tls_url}?db=1&ssl_ca_certs={theirs.certificate}"
    server = Server(tmp_path, cwd=tmp_path, REDIS_URL=url)
    server.env |= {"CELERY_BROKER_WRITE_URL": f"{theirs.url}/2", "PYTHONPATH": os.pathsep.join(sys.path)}

    with server:
        server.call("POST", "vans/memories", NOTE)
        server.settle("vans")
        assert "one answers" in server.command("doctor").stdout  # which asks the worker through Redis

        # No message names this work, as none does what an earlier release left in the queue `celery`.
        with theirs.silent():
            waiting = server.call("POST", "waited/memories", NOTE)["operation_id"]
            assert server.http.get("/health/ready").json()["broker"] == "unreachable"
        wait_for(lambda: server.call("GET", f"waited/operations/{waiting}")["status"] == "completed")

        ours = set(shared.keys()) - {"celery"}
        assert ours and all(key.startswith("hindsight-web:") for key in ours)
        assert shared.lrange("celery", 0, -1) == [foreign_task]
        assert not elsewhere.keys() and not theirs.database(0).keys()
