"""Nothing is added to a source's words that it did not mean, and nothing of them is lost."""

import io
import json
from importlib import import_module

import pytest

from memory.models import Alias, Posting

AUGUST = "2026-08-12T12:00:00Z"


def upload(bank, name, text):
    file = io.BytesIO(text.encode())
    file.name = name
    assert bank.client.post(f"{bank.path}/files/retain", {"files": file, "request": "{}"}).status_code < 300
    bank.settle()


def test_a_file_is_not_dated_by_its_upload_but_is_ordered_by_it(bank):
    upload(bank, "old.txt", "We replaced the boiler yesterday.")
    upload(bank, "dated.txt", "Date: 3 May 2021\n\nWe painted the hall yesterday.")
    bank.retain("We mended the roof yesterday.")
    boiler, hall, roof = (
        next(fact for fact in bank.facts() if word in fact["text"]) for word in ("boiler", "hall", "roof")
    )
    assert (boiler["text"], boiler["occurred_start"]) == ("We replaced the boiler yesterday.", None)
    assert hall["text"] == "We painted the hall yesterday (2 May 2021)."
    assert roof["occurred_start"] and boiler["mentioned_at"] < roof["mentioned_at"]


@pytest.mark.parametrize(
    ("stamp", "day"),
    [("2025-02-04T12:00Z", "3 February 2025"), (1738670400, "3 February 2025"), ("soon", "11 August 2026")],
)
def test_a_message_with_a_time_of_its_own_is_dated_by_it(bank, stamp, day):
    turn = {"role": "user", "content": "I sold my bike yesterday.", "timestamp": stamp}
    bank.retain(json.dumps([turn]), timestamp=AUGUST)
    assert f"yesterday ({day})" in bank.facts()[0]["text"]


def test_a_model_that_drops_a_condition_does_not_make_it_a_date(bank, llm):
    rule, event = "If it snows, the depot will open on Sunday.", "Noor will visit on Friday."
    facts = [{"quote": rule, "fact": "The depot will open on Sunday."}, {"quote": event, "fact": event}]
    llm.on("retain", {"facts": facts})
    bank.retain(f"{rule} {event}", timestamp=AUGUST)
    assert {fact["text"]: bool(fact["occurred_start"]) for fact in bank.facts()} == {
        "The depot will open on Sunday.": False,
        "Noor will visit on Friday (14 August 2026).": True,
    }


def test_null_clears_the_time_of_a_fact(bank):
    bank.retain("The hall was painted on 2 May 2021.")
    [fact] = bank.facts()
    bank.patch(f"/memories/{fact['id']}", {"occurred_start": None, "occurred_end": None})
    assert fact["occurred_start"] and bank.facts()[0]["occurred_start"] is None


@pytest.mark.parametrize(
    "text",
    [
        "Die Pause dauert max. 30 Minuten. Danach gilt z. B. die Regel in Abs. 2 bzw. Anlage 4.",
        "La réunion a lieu av. Foch avec M. Durand. Elle dure env. Deux heures suffisent toujours.",
        "A break lasts max. 30 minutes, incl. Lunch Club.",
    ],
)
def test_an_abbreviation_cuts_no_text(bank, text):
    bank.retain(text)
    assert [fact["text"] for fact in bank.facts()] == [text]


def test_words_that_differ_in_a_vowel_sign_stay_apart(bank):
    for name in ("கலா", "கிலி"):
        bank.learn(f"{name} சென்னையில் வசிக்கிறார்.", entities=[{"text": name}])
    assert {entity["canonical_name"] for entity in bank.get("/entities")["items"]} == {"கலா", "கிலி"}
    assert len([memory for memory in bank.memories() if memory["fact_type"] == "observation"]) == 2


@pytest.mark.parametrize("is_upgraded", [False, True])
@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("दिल", "उसका दिल बड़ा है।", "दाल गरम थी।"),
        ("狗", "她的狗很大。", "明天下雨。"),
        ("قلم", "عندي قَلَمٌ", "هذا بيت"),
    ],
)
def test_a_word_is_found_by_keyword_in_any_script(bank, query, wanted, other, is_upgraded):
    bank.retain(wanted, entities=[{"text": query}])
    bank.retain(other)
    if is_upgraded:
        terms = sorted(Posting.objects.values_list("memory", "term", "frequency"))
        Posting.objects.update(term="द")
        Alias.objects.all().delete()
        import_module("memory.migrations.0008_words_with_marks").index_again(bank.row.pk)
        assert sorted(Posting.objects.values_list("memory", "term", "frequency")) == terms
    results = bank.post("/memories/recall", {"query": query, "types": ["world"]})["results"]
    assert [result["text"] for result in results if result["scores"].get("keyword")] == [wanted]
    assert Alias.objects.filter(key=query).exists()
