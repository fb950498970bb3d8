"""Which model a call goes to, who goes first, and the test of the connection."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from banks import llm as gateway
from banks.llm import health, limits
from banks.models import ModelCall, Operation
from banks.operations import is_in_worker, runner
from tests.banks.test_llm import ask, queue
from tests.llm import DECLINED, ScriptedLlm, Status, capable

BLUE = {"name": "blue"}


@pytest.fixture
def spare(settings, llm):
    with ScriptedLlm() as scripted:
        settings.LLM_FALLBACK_MODEL = {"model": "openai/spare", "api_base": scripted.url}
        scripted.on("paint", {"name": "grey"})
        yield scripted


def test_the_background_model_reads_and_the_main_one_answers(bank, llm, settings):
    settings.LLM_BACKGROUND_MODEL = {"model": "openai/cheap", "max_tokens": 900}
    llm.on("paint", BLUE)
    bank.retain("Locker 4 is empty.")
    bank.post("/memories/dry-run-extract", {"content": "Locker 5 is full."})
    ask(bank)
    assert [request.body["model"] for request in llm.asked("retain")] == ["cheap", "cheap"]
    assert llm.requests[0].headers["Authorization"] == f"Bearer {llm.key}"
    assert (llm.requests[-1].body["model"], llm.requests[-1].body.get("max_tokens")) == ("scripted", None)
    tested = [each["model"] for each in bank.post("/health/llm")["operations"]]
    assert tested == ["openai/cheap", "openai/cheap", "openai/scripted"]


def test_the_fallback_stands_in_without_the_main_models_key_or_options(bank, llm, spare, settings):
    settings.LLM_OPTIONS = {"extra_headers": {"X-Secret": "hush"}}
    llm.on("paint", BLUE, 503)
    assert [ask(bank) for _ in range(6)] == ["blue"] + ["grey"] * 5
    assert len(llm.requests) == 1 + limits.FAILURES_BEFORE_PAUSE
    assert llm.key not in str(spare.requests[0].headers) and "hush" not in str(spare.requests[0].headers)
    assert ModelCall.objects.filter(model="openai/spare", status="success").count() == 5


def test_a_declined_text_goes_to_no_other_model_and_pauses_nothing(bank, llm, spare):
    llm.on("paint", *[DECLINED] * 4, BLUE)
    for _ in range(4):
        with pytest.raises(gateway.Declined):
            ask(bank)
    assert ask(bank) == "blue" and not spare.requests


def test_waiting_as_long_as_the_provider_asks_is_not_a_failed_attempt(bank, llm):
    llm.on("retain", Status(429, retry_after=600))
    queue(bank, 1)
    runner.work()
    waiting = Operation.objects.get()
    assert (waiting.attempts, len(llm.requests)) == (0, 1)
    assert waiting.due_at > timezone.now() + timedelta(minutes=9)


def test_retry_tries_at_once_during_a_pause(bank, llm):
    bank.put("", {"enable_observations": False})
    llm.on("retain", 401, 401, 401, 401, {"facts": []})
    queue(bank, 4)
    runner.work()
    held_up = Operation.objects.get(error__contains="paused")
    address = f"/banks/notes/operations/{held_up.public_id}/retry"
    assert address in bank.client.get("/banks/notes/operations").text
    for calls, status in ((4, "pending"), (5, "completed")):
        bank.client.post(address)
        runner.work()
        assert (len(llm.asked("retain")), Operation.objects.get(pk=held_up.pk).status) == (calls, status)


def as_worker(function):
    def run():
        is_in_worker.set(True)
        try:
            return function()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run).result()


@pytest.mark.django_db(transaction=True)
def test_a_caller_in_line_goes_before_a_worker(llm, monkeypatch):
    is_in_line, may_go_on, has_place = threading.Event(), threading.Event(), threading.Event()

    def call():
        with limits.slot():
            has_place.set()
        connection.close()

    monkeypatch.setattr(limits, "sleep", lambda _: (is_in_line.set(), may_go_on.wait(30)))
    with limits.slot():
        (caller := threading.Thread(target=call)).start()
        assert is_in_line.wait(30)
    assert as_worker(limits._take_place) is None  # though the place is free
    may_go_on.set()
    caller.join()
    assert has_place.is_set() and as_worker(limits._take_place) == 0


@pytest.mark.django_db(transaction=True)
def test_a_place_is_kept_between_the_calls_of_one_answer(llm, settings):
    with gateway.keeping_a_place():
        assert as_worker(limits._take_place) is None
        settings.LLM_CONCURRENCY = 2
        assert as_worker(limits._take_place) == 1


@pytest.mark.django_db(transaction=True)
def test_tasks_run_side_by_side_and_their_results_come_in_order(llm, settings):
    settings.LLM_CONCURRENCY, all_three = 3, threading.Barrier(3, timeout=30)
    tasks = [lambda number=number: (all_three.wait(), number)[1] for number in range(6)]
    assert list(gateway.in_parallel(tasks)) == list(range(6))


def rejecting(name):
    return lambda request: 400 if name in request.body else capable(request)


@pytest.mark.parametrize(
    ("reply", "error", "lacks"),
    [
        (capable, None, []),
        (rejecting("tools"), None, [health.NO_TOOLS]),
        (rejecting("response_format"), None, [health.NO_SCHEMAS]),
        ({"notes": []}, None, [health.IGNORES_TOOLS]),
        ("OK", health.NO_JSON, []),
    ],
)
def test_the_connection_test_says_what_the_model_lacks(bank, llm, reply, error, lacks):
    llm.on("health", reply)
    found = bank.post("/health/llm")["operations"][0]
    assert (found["ok"], found["error"], found["lacks"]) == (not error, error, lacks)
    screen = bank.client.post("/banks/notes/settings/llm").text
    assert (error or "".join(lacks) or "It keeps to a schema and calls tools.") in screen


def test_the_console_tests_every_model_and_shows_no_key(bank, llm, spare):
    spare.on("health", 401)
    assert "Test the connection" in bank.client.get("/banks/notes/settings/llm").text and not llm.requests
    screen = bank.client.post("/banks/notes/settings/llm").text
    assert (
        "calls tools" in screen and "Check HINDSIGHT_LLM_FALLBACK_MODEL" in screen and llm.key not in screen
    )
    assert bank.post("/health/llm")["fallback"]["status"] == "auth_failed"
    with llm.off():
        assert "To add an LLM" in bank.client.post("/banks/notes/settings/llm").text


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("""OPTIONS='{"stop": ["a # b"], "top_p": 1}'""", "{'stop': ['a # b'], 'top_p': 1} {}"),
        ("""OPTIONS={"top_p": 1}""", "{'top_p': 1} {}"),
        ("FALLBACK_MODEL=ollama/qwen3:8b", "{} {'model': 'ollama/qwen3:8b'}"),
        ("""FALLBACK_MODEL='{"model": "a/b", "top_p": 1}'""", "{} {'model': 'a/b', 'top_p': 1}"),
        ("""FALLBACK_MODEL='{"api_key": "hush"}'""", 'a JSON object with "model"'),
        ("""OPTIONS='{"api_key": hush}'""", "HINDSIGHT_LLM_OPTIONS is not valid JSON"),
        ("OPTIONS=[1]", "must be a JSON object"),
        ("""OPTIONS='{"stream": true}'""", "cannot set stream"),
    ],
)
def test_options_are_read_from_a_file_or_refused_at_the_start(tmp_path, line, says):
    (tmp_path / ".env").write_text(f"HINDSIGHT_LLM_{line}\n")
    code = "from hindsight_web.environment import *; print(LLM_OPTIONS, LLM_FALLBACK_MODEL)"
    variables = {"PYTHONPATH": str(Path(__file__).parents[2])}
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    assert says in run.stdout + run.stderr and "hush" not in run.stderr
