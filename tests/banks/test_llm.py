import json

import pytest
from pydantic import BaseModel

from banks import llm as gateway
from banks.models import ModelCall
from tests.llm import HANG, TOO_LONG, CutOff, Status, Tool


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
        (TOO_LONG, gateway.TooLong, 1),
        (401, gateway.ModelFailed, 1),
        (402, gateway.ModelFailed, 1),
        (404, gateway.ModelFailed, 1),
        (429, gateway.ModelFailed, 3),
        (503, gateway.ModelFailed, 3),
        (Status(429, retry_after=600), gateway.ModelFailed, 1),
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
