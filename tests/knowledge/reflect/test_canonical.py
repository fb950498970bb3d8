"""Canonical answers, and what reflect does with mental models."""

import pytest

from banks.access.actors import Actor, acting_as
from banks.models import Operation
from knowledge.models import MentalModel, Review
from knowledge.reflect import ReflectRequest, reflect
from knowledge.reflect.question_matching import same_question_score
from memory.models import Fact
from tests.mental_models import Model

QUESTION = "How do I claim travel expenses?"
TEXT = "Send your receipts to Finance within **30 days**.\n\n- Trains: second class\n- Hotels: up to £120"


@pytest.fixture
def policy(bank):
    bank.post("/mental-models", {"id": "travel", "name": "Travel", "source_query": QUESTION, "content": TEXT})
    bank.settle()
    return bank


def ask(bank, query=QUESTION, **options):
    return bank.post("/reflect", {"query": query, "include": {"facts": {}}, **options})


def test_a_reworded_question_gets_the_text_word_for_word_with_no_model_call(policy, llm):
    reply = ask(policy, "What is the process for claiming travel expenses?")
    assert (reply["text"], reply["canonical"]) == (TEXT, {"mental_model_id": "travel", "revision": 1})
    assert [each["id"] for each in reply["based_on"]["mental_models"]] == ["travel"]
    assert llm.requests == []


def test_a_near_miss_or_a_special_call_is_not_canonical(policy):
    near_miss = ask(policy, "How do I claim medical expenses?")
    assert near_miss["canonical"] is None and near_miss["text"].startswith("I don't know")
    for options in (
        {"context": "I lost the receipts."},
        {"response_schema": {"type": "object"}},
        {"exclude_mental_models": True},
        {"exclude_mental_model_ids": ["travel"]},
        {"tags": ["user:a"], "tags_match": "any_strict"},
        {"max_tokens": 5},
    ):
        assert ask(policy, **options)["canonical"] is None, options


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("How do I migrate from MySQL to PostgreSQL?", "How do I migrate from PostgreSQL to MySQL?"),
        ("Which browsers are supported?", "Which browsers aren't supported?"),
        ("How do I install C++?", "How do I install C#?"),
        ("What changed in version 2.4?", "What changed in version 2.5?"),
        ("When are invoices due?", "Which invoices are due?"),
        ("倉庫の鍵はどこですか", "事務所の鍵はどこですか"),
        ("🙂", "🙁"),
    ],
)
def test_a_small_difference_makes_another_question(one, other):
    assert (
        same_question_score(one, one)
        and not same_question_score(one, other)
        and not same_question_score(other, one)
    )


def test_a_curator_adds_and_removes_another_wording(policy):
    other, path = "Who pays me back for a train ticket?", "/mental-models/travel/wordings"
    assert ask(policy, other)["canonical"] is None
    added = policy.post(path, {"text": other})
    assert policy.get(path)["items"] == [added]
    assert policy.send("POST", path, {"text": other.upper()}).status_code == 409
    assert ask(policy, other)["text"] == TEXT
    policy.delete(f"{path}/{added['id']}")
    assert ask(policy, other)["canonical"] is None
    assert policy.send("DELETE", f"{path}/{added['id']}").status_code == 404
    assert policy.send("GET", "/mental-models/none/wordings").status_code == 404


def test_a_generated_model_is_canonical_until_it_is_stale_and_is_then_checked_against_facts(bank, llm):
    question = "What does Bob keep?"
    with llm.off():
        bank.learn("Bob keeps bees.")
        bank.post("/mental-models", {"name": "Bob", "source_query": question})
        bank.settle()
        fresh = ask(bank, question)
        assert fresh["canonical"]
        bank.assert_quotes(fresh["citations"][0]["evidence"])
        bank.learn("Bob also keeps three hens.")
        stale = ask(bank, question)
    assert stale["canonical"] is None and "hens" in stale["text"] and "bees" in stale["text"]

    llm.on("reflect_search", "done")
    llm.on("reflect", {"answer": "Bees and hens."})
    ask(bank, question, fact_types=["experience"])
    model, *others = llm.asked("reflect")[0].data["sources"]
    assert model["kind"] == "mental model" and "out of date" in model["warning"]
    assert [each["text"] for each in others] == ["Bob also keeps three hens."]


def test_an_open_challenge_is_mentioned_by_both_engines(policy, llm):
    with llm.off():
        policy.retain("Travel receipts must now reach Finance within 14 days.", tags=["staff"])
        model = MentalModel.objects.get()
        review = Review.objects.create(
            bank=model.bank,
            kind="challenge",
            model=model,
            block_id=model.blocks()[0].public_id,
            fact=Fact.objects.get(),
        )
        reply = ask(policy)
        assert reply["canonical"] is None and reply["text"].startswith(TEXT)
        assert "A challenge is open" in reply["text"] and "14 days" in reply["text"]
        hidden = ask(policy, tags=["guests"])["text"]
        assert "A challenge is open" in hidden and "14 days" not in hidden

    llm.on("reflect_search", "done")
    llm.on("reflect", {"answer": "Within 30 days [1]."})
    assert ask(policy)["text"].endswith(
        "A challenge is open: newer evidence [2] disputes the curated text [1]."
    )
    review.outcome = "dismissed"
    review.save()
    assert ask(policy)["canonical"]


def test_a_text_is_canonical_under_a_directive_only_once_it_has_passed_it(policy, llm):
    directive = policy.post("/directives", {"name": "Polite", "content": "Be polite."})
    llm.on("reflect_search", "done")
    llm.on("reflect", {"answer": "Please send receipts [1]."})
    llm.on(
        "reflect_check",
        lambda request: {
            "verdicts": [{"rule": 1, "kept": not ("price" in request.text and "£" in request.text)}]
        },
    )
    assert ask(policy)["canonical"] is None
    policy.settle()
    llm.requests.clear()
    assert ask(policy)["text"] == TEXT and llm.requests == []

    policy.patch(f"/directives/{directive['id']}", {"content": "Never give a price."})
    for _ in range(2):
        assert ask(policy)["text"] == "Please send receipts [1]."
        policy.settle()
    assert len([each for each in llm.asked("reflect_check") if "£" in each.text]) == 1


def test_a_reader_queues_no_check(policy, llm):
    policy.post("/directives", {"name": "Polite", "content": "Be polite."})
    llm.on("reflect_search", "done")
    llm.on("reflect", {"answer": "Please send receipts [1]."})
    llm.on("reflect_check", {"verdicts": [{"rule": 1, "kept": True}]})
    with acting_as(Actor("reader", may_write=False)):
        reflect(policy.row, ReflectRequest(query=QUESTION))
    assert not Operation.objects.filter(status="pending").exists()
    ask(policy)
    assert Operation.objects.filter(status="pending").exists()


def test_what_is_left_of_a_text_with_a_hidden_block_is_no_canonical_answer(bank):
    question = "How many boats does the club own?"
    bank.learn("The club owns nine boats.", document_id="count")
    model = Model.create(bank, question)
    model.write("The club owns nine boats in all.\n\nOars are kept in the loft.")
    assert bank.post("/reflect", {"query": question})["canonical"]
    bank.delete("/documents/count")
    bank.learn("The club owns twelve boats.")
    reply = bank.post("/reflect", {"query": question})
    assert not reply["canonical"] and "twelve" in reply["text"]
