"""What an operator sees: metrics, logs, and an outage."""

import logging
import os
import subprocess
import sys

import pytest
from django.db import connection

from banks.api import banks
from hindsight_web.logs import Formatter
from tests.people import agent, person


def test_metrics_give_latency_and_the_queue_and_name_no_bank(bank):
    bank.post("/memories", {"items": [{"content": "The van is red."}], "async": True})
    text = agent(bank, prefixes=[""]).client.get("/metrics").text
    assert 'hindsight_operations{status="pending"} 1.0' in text and "hindsight_queue_age_seconds" in text
    assert 'hindsight_request_seconds_count{route="POST api:/memories",status="200"}' in text
    assert "hindsight_llm_tokens_today" in text and "notes" not in text
    assert agent(bank).client.get("/metrics").status_code == 403


def test_a_failure_is_logged_under_its_request_id_without_its_text(bank, caplog, monkeypatch):
    bank.put("", {"mission": "The gate code is 5582."})
    monkeypatch.setattr(banks, "profile", lambda row: int(row.mission))
    caplog.handler.setFormatter(Formatter("[{origin}] {message}", style="{"))
    bank.client.raise_request_exception = False
    with caplog.at_level(logging.INFO, "hindsight_web.requests"):
        reply = bank.send("GET", "/profile?q=5582", headers={"X-Request-ID": "trace-0001"})
    assert reply["X-Request-ID"] == "trace-0001" and "trace-0001" in reply.json()["detail"]
    assert "[trace-0001] GET api:/profile 500" in caplog.text and "ValueError" in caplog.text
    assert "5582" not in caplog.text


@pytest.mark.django_db(transaction=True)
def test_with_the_database_down_both_entrances_say_so_and_then_recover(bank, monkeypatch):
    curator = person(bank, "curator")
    connection.close()
    with monkeypatch.context() as outage:
        outage.setitem(connection.settings_dict, "HOST", "/nowhere")
        replies = [curator.client.get(path) for path in (f"{bank.path}/stats", "/banks/notes/wiki", "/login")]
        assert [(each.status_code, b"database does not answer" in each.content) for each in replies] == [
            (503, True)
        ] * 3
        assert curator.client.get("/health/live").status_code == 200
    assert curator.get("/stats")


@pytest.mark.server
def test_the_documented_production_settings_pass_djangos_checks():
    env = os.environ | {"HINDSIGHT_PUBLIC_URL": "https://memory.example.com"}
    env["DJANGO_SETTINGS_MODULE"] = "hindsight_web.settings"
    command = [sys.executable, "manage.py", "check", "--deploy", "--fail-level", "WARNING"]
    checked = subprocess.run(command, env=env, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stderr
