"""The local engine answers from chats with what the user said, newest first."""

import json

import pytest

from knowledge.reflect.engines.local.questions import Question
from memory.models import Conflict, Observation


def chat(bank, day, *turns):
    roles = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(turns)]
    bank.learn(json.dumps(roles), timestamp=f"{day}T10:00Z", context="Chat with Ingrid")


def lines(bank, query):
    return bank.post("/reflect", {"query": query})["text"].split("\n\n")


@pytest.fixture
def ingrid(bank):
    chat(
        bank,
        "2025-02-03",
        "I live in Tromsø. I work at Nordlys Bakery.",
        "Many people prefer to live in Oslo.",
    )
    chat(
        bank, "2025-04-10", "what if I moved to Lisbon", "Lisbon is a good place to live, and rents are low."
    )
    chat(bank, "2025-06-20", "finally unpacked, loving our new flat in Bergen", "Congratulations!")
    chat(bank, "2025-09-01", "Started my new job at Fjordkraft yesterday.", "Good luck.")
    return bank


def test_the_newer_statement_leads_and_each_has_its_date_and_its_line(ingrid):
    now, before, *rest = lines(ingrid, "Where does Ingrid live?")
    assert now.startswith("20 June 2025: ") and "Bergen" in now
    assert before.startswith("3 February 2025") and "Tromsø" in before
    assert "Lisbon" not in str(rest) and "Oslo" not in str(rest)


def test_a_question_about_the_past_gets_the_earlier_statement(ingrid):
    assert "Fjordkraft" in lines(ingrid, "Where does Ingrid work?")[0]
    for question in ("Where did Ingrid work before?", "Who was Ingrid's previous employer?"):
        assert "Nordlys" in lines(ingrid, question)[0]


def test_a_date_that_was_worked_out_is_marked_as_added(ingrid):
    assert "yesterday \\[31 August 2025\\]" in lines(ingrid, "Where does Ingrid work?")[0]


def test_what_was_never_said_is_not_known(ingrid):
    assert lines(ingrid, "How much rent does Ingrid pay?") == [
        "I don't know: nothing in this bank answers that."
    ]


def test_the_assistants_words_answer_only_a_question_about_them(bank):
    chat(bank, "2025-02-03", "which tent is good?", "I recommend the Hilleberg Akto tent.")
    assert "Hilleberg" in lines(bank, "Which tent did the assistant recommend?")[0]
    assert lines(bank, "Which tent does Ingrid own?")[0].startswith("I don't know")


@pytest.mark.parametrize(
    ("question", "timeless"),
    [
        ("Where did Ingrid live before the move to Bergen?", "Where did Ingrid live?"),
        ("Who is her former manager?", "Who is her manager?"),
        ("Which car did he use to drive?", "Which car did he drive?"),
        ("What do I need to do before I travel?", None),
        ("How old was the car?", None),
        ("Which tool is used to sign releases?", None),
        ("Which tool was used to sign releases?", None),
    ],
)
def test_only_a_question_about_an_earlier_state_is_taken_for_one(question, timeless):
    assert Question.read(question).timeless == (timeless or question)


@pytest.mark.parametrize(
    "question", ["What is my job?", "What is the user's job?", "what do i do for a living"]
)
def test_a_question_about_me_or_the_user_is_about_the_one_who_speaks(bank, question):
    chat(bank, "2025-02-03", "I teach geography at a college. I have two cats.", "Nice.")
    assert "geography" in lines(bank, question)[0]


def test_a_likely_change_that_does_not_answer_comes_after_the_answer(bank):
    chat(bank, "2025-02-03", "I am allergic to sesame.", "Noted.")
    chat(bank, "2025-06-03", "I bought a red kayak.", "Nice.")
    older, newer = (Observation.objects.get(text__contains=word) for word in ("sesame", "kayak"))
    Conflict.objects.create(bank=bank.row, standing=older, contrary=newer, outcome=Conflict.Outcome.BOTH)
    first, second, *_ = lines(bank, "What is Ingrid allergic to?")
    assert "sesame" in first and "kayak" in second


def test_a_relatives_name_is_found_where_it_was_said_in_passing(bank):
    chat(bank, "2025-02-03", "my uncle bjorn hates ferries lol. my niece has a cold", "Oh dear.")
    assert "bjorn" in lines(bank, "What is my uncle's name?")[0]
    assert lines(bank, "What is my niece's name?")[0].startswith("I don't know")


def test_a_pasted_message_does_not_answer_for_the_user(bank):
    chat(bank, "2025-02-03", "Ola sent me this\n\nI own a boat. The regatta is in Molde.", "Nice.")
    assert "I own" not in str(lines(bank, "Does Ingrid own a boat?"))
    assert "Molde" in lines(bank, "Where is the regatta?")[0]


def test_a_newer_note_on_another_subject_does_not_lead(bank):
    bank.learn("The workshop runs Debian 11.", timestamp="2025-03-01")
    bank.learn("The office now runs Debian 12.", timestamp="2025-06-01")
    assert "Debian 11" in lines(bank, "Which Debian does the workshop run?")[0]
