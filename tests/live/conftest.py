"""Tests against a real model. They run only when named: `pytest tests/live`. See docs/llm.md."""

import json
import os

import pytest

from banks.llm import provider


@pytest.fixture(autouse=True)
def live_llm(settings):
    if not (model := os.environ.get("LIVE_LLM_MODEL")):
        pytest.skip("Set LIVE_LLM_MODEL, and LIVE_LLM_BASE_URL or LIVE_LLM_API_KEY.")
    settings.LLM_MODEL = model
    settings.LLM_BASE_URL = os.environ.get("LIVE_LLM_BASE_URL", "")
    settings.LLM_API_KEY = os.environ.get("LIVE_LLM_API_KEY", "")
    settings.LLM_OPTIONS = json.loads(os.environ.get("LIVE_LLM_OPTIONS", "{}"))
    settings.LLM_CONCURRENCY = 1
    settings.LLM_TIMEOUT = 600  # a model on two cores writes a few tokens a second


@pytest.fixture(autouse=True)
def replies_are_printed(monkeypatch):
    def send_aloud(endpoint, request, *more, send=provider.send):
        reply = send(endpoint, request, *more)
        print(f"\n{request.purpose} ({reply.input_tokens} + {reply.output_tokens} tokens): {reply.message}")
        return reply

    monkeypatch.setattr(provider, "send", send_aloud)
