"""Reflect against a real model. Run with -s to read what it wrote."""

from dataclasses import replace

import pytest
from django.test import override_settings

from knowledge.opinions.weighing import queue_weighing
from knowledge.reflect.research import LIMITS_BY_BUDGET

QUESTION = "Should we use PostgreSQL?"


@pytest.fixture
def team(bank):
    with override_settings(LLM_MODEL=""):
        bank.retain("PostgreSQL passed our load test.", "PostgreSQL costs us nothing.")
        bank.settle()
    return bank


@pytest.fixture
def no_tool_loop(monkeypatch):
    """The first test covers the loop, and a small model spends minutes in it."""
    monkeypatch.setitem(LIMITS_BY_BUDGET, "low", replace(LIMITS_BY_BUDGET["low"], tool_turns=0))


def reflect(bank, query, **options):
    reply = bank.post(
        "/reflect", {"query": query, "max_tokens": 80, "include": {"tool_calls": {}}, **options}
    )
    calls = [each["tool"] for each in reply["trace"]["tool_calls"] if each["iteration"]]
    print(f"\n{query} -> {reply['text']!r}\n  tools {calls}, {reply['usage']}, opinions {reply['opinions']}")
    assert reply["engine"] == "llm"
    return reply


def test_the_tool_loop_ends_in_an_answer_that_cites_its_source(team):
    reply = reflect(team, "What passed our load test?")
    assert "PostgreSQL" in reply["text"]
    team.assert_quotes([quote for each in reply["citations"] for quote in each["evidence"]])


def test_a_judgement_becomes_an_opinion_that_a_contrary_fact_weakens(team, no_tool_loop):
    reply = reflect(team, QUESTION, fact_types=["world"])
    before = reply["opinions"][0]

    with override_settings(LLM_MODEL=""):
        team.learn("The team lacks PostgreSQL expertise.")
    queue_weighing(team.row)
    team.settle()
    history = team.get(f"/memories/{before['id']}/history")
    print([(each["cause"], each["confidence"], each["text"]) for each in history])
    assert history[0]["confidence"] < before["confidence"]


def test_a_directive_is_kept_or_the_answer_is_refused(team, no_tool_loop):
    team.post("/directives", {"name": "No names", "content": "Never name a database product."})
    reply = reflect(team, "What passed our load test?", fact_types=["world"])
    assert reply["text"] and "PostgreSQL" not in reply["text"]


def test_a_trusting_and_a_skeptical_bank_answer_differently(team, no_tool_loop):
    with override_settings(LLM_MODEL=""):
        team.learn("The team lacks PostgreSQL expertise.")
    texts = []
    for level in (1, 5):
        team.patch("", {"disposition_skepticism": level})
        texts.append(reflect(team, QUESTION, fact_types=["world"], tags=[f"level:{level}"])["text"])
    assert texts[0].splitlines()[0] != texts[1].splitlines()[0]
    assert "expertise" in texts[1]
