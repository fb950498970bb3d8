"""A load balancer and Prometheus call each host by its address."""

import pytest
from django.test import Client

from memory import inference
from tests.people import agent

PROBES = ["/health", "/health/live", "/health/ready", "/metrics"]
ADDRESSES = ["10.2.0.7:8888", "10.2.0.7", "[fd00::7]:8888"]


@pytest.fixture
def prometheus(bank):
    inference.warm_up()
    return agent(bank, prefixes=[""]).client


@pytest.mark.parametrize("host", ADDRESSES)
def test_an_address_reaches_the_probes_and_nothing_else(bank, prometheus, host):
    assert [prometheus.get(path, HTTP_HOST=host).status_code for path in PROBES] == [200] * 4
    assert Client().get("/metrics", HTTP_HOST=host).status_code == 401
    for path in ("/login", "/version", f"{bank.path}/stats", "/health/../login", "/healthy"):
        assert prometheus.get(path, HTTP_HOST=host).status_code == 403


@pytest.mark.parametrize("host", ["other.example", "10.2.0.7.other.example:8888", "10.2.0.7@other.example"])
def test_a_foreign_name_reaches_no_probe(prometheus, host):
    assert [prometheus.get(path, HTTP_HOST=host).status_code for path in PROBES] == [403] * 4


def test_a_probe_may_send_no_host():
    client = Client(SERVER_NAME="waitress.invalid", SERVER_PROTOCOL="HTTP/1.0")
    assert [client.get(path).status_code for path in ("/health", "/version")] == [200, 403]


def test_with_no_account_an_address_gets_no_metrics(bank):
    assert bank.client.get("/metrics").status_code == 200
    assert [bank.client.get("/metrics", HTTP_HOST=host).status_code for host in ADDRESSES] == [403] * 3
