import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.utils import timezone
from pydantic import BaseModel

from banks import llm as gateway
from banks.errors import Postponed
from banks.models import ModelCall, Operation
from banks.operations import runner
from tests.llm import DECLINED, HANG, TOO_LONG, CutOff, Status, Tool, capable


class Colour(BaseModel):
    name: str


def ask(bank):
    return gateway.ask(bank.row, "paint", "Name the colour.", '{"thing": "sky"}', Colour).name


@pytest.mark.parametrize(
    "wrap", ["{}", "```json\n{}\n```", "Here it is: {} Anything else?", "<think>{{hm}}</think>{}"]
)
def test_valid_json_is_never_damaged_whatever_surrounds_it(bank, llm, wrap):
    name = "```json\n{blue},]\n```"
    llm.on("Colour", wrap.format(json.dumps({"name": name})))
    assert ask(bank) == name
    assert [request.data for request in llm.asked("paint")] == [{"thing": "sky"}]


@pytest.mark.parametrize("bad", ["", "blue", '{"name": ', {"ok": 1}])
def test_a_bad_reply_gets_one_repair(bank, llm, bad):
    llm.on("paint", bad, {"name": "blue\0"}, bad)
    with gateway.metering() as usage:
        assert ask(bank) == "blue"
    assert (usage.total_tokens, len(usage.calls)) == (240, 2)
    with pytest.raises(gateway.BadReply):
        ask(bank)
    assert len(llm.requests) == 4


@pytest.mark.parametrize(
    ("reply", "error", "requests"),
    [
        (CutOff(), gateway.CutOff, 1),
        (DECLINED, gateway.Declined, 1),
        (TOO_LONG, gateway.TooLong, 1),
        (401, gateway.ModelFailed, 1),
        (402, gateway.ModelFailed, 1),
        (404, gateway.ModelFailed, 1),
        (429, gateway.ModelFailed, 3),
        (503, gateway.ModelFailed, 3),
        (Status(429, retry_after=600), Postponed, 1),
    ],
)
def test_only_passing_failures_are_tried_again_and_by_one_layer(bank, llm, reply, error, requests):
    llm.on("paint", reply)
    with pytest.raises(error):
        ask(bank)
    assert len(llm.requests) == requests


def test_a_silent_model_is_given_up_at_the_deadline_and_its_prompt_is_counted(bank, llm, settings):
    settings.LLM_TIMEOUT = 0.3
    llm.on("paint", HANG)
    with pytest.raises(gateway.ModelFailed, match="did not answer"):
        ask(bank)
    assert ModelCall.objects.get().input_tokens > 0


def test_a_turn_gives_its_tool_calls_and_a_message_that_can_be_sent_back(bank, llm):
    llm.on("chat", [Tool("look", at="sky"), Tool("look", "{broken")], lambda request: request.tool_results[0])
    tools = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object"}}}]
    messages = [{"role": "user", "content": "What colour is it?"}]
    turn = gateway.converse(bank.row, "chat", messages, tools)
    assert [(call.name, call.arguments) for call in turn.calls] == [("look", {"at": "sky"}), ("look", {})]
    messages += [turn.message, {"role": "tool", "tool_call_id": turn.calls[0].id, "content": "Blue."}]
    assert gateway.converse(bank.row, "chat", messages, []).text == "Blue."


def let_pass(**length):
    span = timedelta(**length)
    ModelCall.objects.update(started_at=F("started_at") - span, ended_at=F("ended_at") - span)
    Operation.objects.update(due_at=F("due_at") - span)


def queue(bank, count):
    for number in range(count):
        bank.post("/memories", {"items": [{"content": f"Locker {number} is empty."}], "async": True})


@pytest.mark.parametrize(
    ("reply", "says"), [(401, "not accept the key"), (402, "payment"), (HANG, "not answer")]
)
def test_an_outage_pauses_every_job_and_the_console_says_why(bank, llm, settings, reply, says):
    settings.LLM_TIMEOUT = 0.2 if reply is HANG else 30
    llm.on("retain", reply)
    queue(bank, 8)
    runner.work()
    assert ModelCall.objects.count() == 3
    assert not bank.facts() and bank.get("/documents")["total"] == 8
    assert "Paused until" in bank.client.get("/banks/notes/activity").text
    assert says in bank.client.get("/banks/notes/documents").text


def test_a_model_that_is_down_for_a_day_is_asked_at_most_once_a_pause(bank, llm):
    llm.on("paint", 401)
    for _ in range(24 * 6):
        with pytest.raises((gateway.ModelFailed, Postponed)):
            ask(bank)
        let_pass(minutes=10)
    assert 24 * 2 < len(llm.requests) < 24 * 4


def test_a_passed_connection_test_ends_the_pause(bank, llm):
    bank.put("", {"enable_observations": False})
    llm.on("retain", 401, 401, 401, {"facts": []})
    llm.on("health", 401, capable)
    queue(bank, 4)
    runner.work()
    statuses = [bank.post("/health/llm")["operations"][0]["status"] for _ in range(2)]
    assert statuses == ["auth_failed", "connected"]
    bank.settle()
    assert len(bank.facts()) == 4
    with llm.off():
        assert bank.post("/health/llm")["operations"][0]["status"] == "not_configured"


def test_the_daily_cap_holds_one_bank_until_midnight(bank, api, llm, settings):
    settings.LLM_DAILY_TOKENS = 340
    llm.on("paint", {"name": "blue"})
    with pytest.raises(Postponed, match="HINDSIGHT_LLM_DAILY_TOKENS") as stopped:
        for _ in range(10):
            ask(bank)
    assert len(llm.requests) in (2, 3) and stopped.value.until.date() > timezone.now().date()
    other = api("other")
    other.put("", {})
    assert ask(other) == "blue"
    let_pass(days=1)
    assert ask(bank) == "blue"


@pytest.mark.django_db(transaction=True)
def test_calls_from_separate_connections_share_the_limit(bank, llm, settings):
    settings.LLM_CONCURRENCY = 2
    pairs, running, most = threading.Barrier(2, timeout=30), [], []

    def reply(request):
        running.append(request)
        pairs.wait()
        time.sleep(0.15)
        most.append(len(running))
        running.remove(request)
        return {"name": "blue"}

    def in_own_connection(_):
        try:
            return ask(bank)
        finally:
            connection.close()

    llm.on("paint", reply)
    assert list(ThreadPoolExecutor(6).map(in_own_connection, range(6))) == ["blue"] * 6
    assert max(most) == 2


def test_calls_are_listed_and_summed_without_the_key_or_the_text(bank, llm, settings, caplog):
    settings.LLM_MODEL = "openai/gpt-4o-mini"  # one with a known price
    llm.on("paint", {"name": "blue"}, Status(400, f"No sky for the key {llm.key}"))
    ask(bank)
    with pytest.raises(gateway.ModelFailed):
        ask(bank)
    failed, answered = listed = bank.get("/llm-requests")["items"]
    assert (answered["operation"], answered["total_tokens"], failed["status"]) == ("paint", 120, "error")
    assert answered["llm_info"]["cost"] > 0 and answered["duration_ms"] >= 0
    assert llm.requests[0].headers["Authorization"] == f"Bearer {llm.key}"
    assert llm.key not in f"{listed} {caplog.text}" and "sky" not in str(listed)
    assert bank.get("/llm-requests?status=error")["items"] == [failed]
    [day] = bank.get("/llm-requests/stats")["buckets"]
    assert (day["statuses"], day["tokens"]["total"]) == ({"success": 1, "error": 1}, 120)
