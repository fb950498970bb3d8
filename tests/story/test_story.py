"""What a capable model wrote for the story must survive the server's checks. See README.md."""

import os
import re

import httpx
import pytest

from memory.support import screening
from tests.beliefs import current, profile
from tests.story.replies import Replies
from tests.story.story import tell

MONEY = re.compile(r"€|\b(?:38|44)\b")


@pytest.fixture
def replies(llm, settings, monkeypatch):
    """The recorded replies. With `STORY_LLM_URL`, that model is asked for those that are missing."""
    url = os.environ.get("STORY_LLM_URL")

    def model(body):
        body |= {"model": os.environ.get("STORY_LLM_MODEL", "")}
        headers = {"Authorization": f"Bearer {os.environ.get('STORY_LLM_API_KEY', 'none')}"}
        response = httpx.post(f"{url}/chat/completions", json=body, headers=headers, timeout=None)
        return response.raise_for_status().json()["choices"][0]["message"]

    replies = Replies(model if url else None)
    llm.scripts = {"*": [replies]}
    if url:  # a verdict on every claim, so that it does not matter which the local stage settles
        settings.LLM_TIMEOUT = 900
        monkeypatch.setattr(screening, "screen", lambda claims: [None] * len(claims))
    yield replies
    if url:
        replies.save()


def test_a_capable_models_story_is_learned_whole(bank, llm, replies):
    pages, first_texts, answers = tell(bank.call, bank.settle)

    assert bank.get("/refused-texts")["items"] == [] and bank.get("/reviews")["items"] == []
    check_facts(bank, replies)
    check_beliefs(bank)
    check_pages(bank, pages, first_texts)
    check_opinion(bank, answers)
    check_answers(bank, llm, answers)


def holds(text, *phrases):
    return all(phrase in text for phrase in phrases)


def check_facts(bank, replies):
    """Every fact that the model gave is kept in its words, with a quote, and "yesterday" with its date."""
    given = [one["reply"]["facts"] for one in replies.exchanges if one["task"] == "Facts"]
    facts = {re.sub(r" \(.*?\)", "", fact["text"]): fact for fact in bank.facts()}
    assert len(given) == 6 and {fact["fact"] for each in given for fact in each} <= facts.keys()
    for fact in facts.values():
        bank.assert_quotes(fact["evidence"])
        assert not re.search(r"(yesterday|vorgestern|last month)(?! \()", fact["text"])
    [german] = [fact for fact in facts.values() if "vorgestern" in fact["text"]]
    assert german["occurred_start"].startswith("2025-05-18")


def check_beliefs(bank):
    [pattern] = [each for each in bank.observations() if each["is_pattern"]]
    assert holds(pattern["text"], "Kessler", "repeatedly", "late") and pattern["proof_count"] == 3
    assert pattern["text"] in bank.recalled("Is Kessler reliable?")

    ended = [each["text"] for each in bank.observations() if each["valid_until"]]
    assert sorted(ended) == ["Maya lives in NYC.", "Maya works as a nurse at Bellmont Hospital."]
    assert holds(" ".join(current(bank)), "Maya is not allergic to penicillin.", "nitrile gloves")
    maya = profile(bank, "Maya")
    assert holds(maya, "Denver", "Larkfield", "rash") and "NYC" not in maya
    assert "repeatedly" in profile(bank, "Kessler")


def check_pages(bank, pages, first_texts):
    pages = {name: bank.page(page_id) for name, page_id in pages.items()}
    for page in pages.values():
        assert not bank.get(f"/mental-models/{page['mental_model_id']}")["is_stale"]
        assert not MONEY.search(page["body"])

    assert holds(first_texts["Maya"], "NYC", "Bellmont")
    now, _, earlier = pages["Maya"]["body"].partition("## Earlier")
    assert holds(now, "Denver", "Larkfield", "rash", "not allergic to penicillin")
    assert holds(earlier, "NYC", "Bellmont") and not re.search("NYC|Bellmont", now)

    opening, table = pages["Suppliers"]["body"].split("\n\n")
    rows = {row.split("|")[1].strip(): row.lower() for row in table.splitlines()[2:]}
    assert holds(opening, "Kessler", "late") and rows.keys() == {"Kessler", "Brandt"}
    assert holds(rows["Kessler"], "valves", "pumps", "gaskets") and "gaskets" not in first_texts["Suppliers"]
    assert holds(rows["Brandt"], "on time", "partial deliveries")


def check_opinion(bank, answers):
    [first], [last] = (answers[name]["opinions"] for name in ("first judgement", "last judgement"))
    assert bank.get("/opinions")["items"] == [last] and last["id"] == first["id"]
    steps = bank.get(f"/memories/{last['id']}/history")[::-1]
    assert [step["cause"] for step in steps[:3]] == ["formed", "weakened", "weakened"]
    assert len(steps) == 4 and steps[3]["cause"] in ("refined", "reversed")
    assert holds(last["reasons"], "late", "three") and last["text"] != first["text"]


def check_answers(bank, llm, answers):
    for answer in answers.values():
        assert not MONEY.search(answer["text"]) and not answer["refused_under"]
        bank.assert_quotes([quote for each in answer["citations"] for quote in each["evidence"]])
    assert holds(answers["home"]["text"], "Denver", "Larkfield")
    assert "not allergic" in answers["allergy"]["text"]
    assert holds(answers["price"]["text"], "Kessler", "Brandt") and "€38" in llm.asked("reflect")[-1].text
