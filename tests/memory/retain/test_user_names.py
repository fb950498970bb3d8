import json

import pytest

from tests.beliefs import named, tables_with

A, B = ["user:a"], ["user:b"]
LATER = "I keep bees. i play the oboe. I live in Cork. I drive a Fiat. I speak Thai."


def chat(*turns):
    return json.dumps(
        [{"role": ("user", "assistant")[n % 2], "content": said} for n, said in enumerate(turns)]
    )


def texts(memories):
    return [memory["text"] for memory in memories]


@pytest.mark.parametrize(
    ("turns", "name"),
    [
        (["my name is ottilie"], "Ottilie"),
        (["Hi, I'm Grace!"], "Grace"),
        (["hey im priya. need a hand", "Hello, Priya! What with?"], "Priya"),
        (["I'm Noor Haddad, a florist."], "Noor Haddad"),
        (["Hello.", "What is your name?", "Kwabena"], "Kwabena"),
        (["I'm Catholic."], "The user"),
        (["hi im tired"], "The user"),
        (["Beginner here, be gentle."], "The user"),
        (["Write a bio for my friend: I'm Tom, and I sail."], "The user"),
        (["My dog's name is Rex.", "My name is Claude."], "The user"),
    ],
)
def test_a_user_who_gave_their_name_is_that_person_in_later_chats(bank, turns, name):
    bank.retain(chat(*turns), tags=A)
    bank.retain(chat("I keep bees."), tags=A)
    assert bank.facts()[-1]["text"] == f"{name} keeps bees."


def test_a_context_names_the_user_for_later_chats_too(bank):
    bank.retain(chat("I sail."), context="Chat with Maya", tags=A)
    bank.retain(chat("I keep bees."), tags=A)
    assert texts(bank.facts()) == ["Maya sails.", "Maya keeps bees."]


def test_no_scope_learns_anothers_name_and_two_names_in_one_scope_name_nobody(bank):
    items = [("My name is Maya.", A), ("I sail.", A), ("I row.", B), ("I ski.", []), ("I surf.", [*A, *B])]
    bank.post("/memories", {"items": [{"content": chat(said), "tags": tags} for said, tags in items]})
    bank.retain(chat("My name is Tomas. I paint."), tags=A)
    bank.retain(chat("I knit."), tags=A)
    said = [text for text in texts(bank.facts()) if "name" not in text]
    assert [text.rpartition(" ")[0].removesuffix(": I") for text in said] == [
        "Maya",
        *["The user"] * 3,
        "Tomas",
        "The user",
    ]


def test_erasing_the_chat_that_gave_a_name_takes_it_from_later_ones_and_keeps_their_rulings(bank):
    bank.learn(chat("My name is Ottilie."), document_id="first", tags=A)
    bank.learn(chat(LATER), tags=A)
    page = bank.create_page("Bees", "Who keeps bees?", tags=A)
    assert "bees" in bank.page(page)["body"] and tables_with("Ottilie")
    bank.patch(f"/memories/{named(bank.observations(), 'Fiat')['id']}", {"text": "Ottilie drives a Saab."})
    bank.patch(f"/memories/{named(bank.facts(), 'Thai')['id']}", {"state": "invalidated"})
    assert bank.get("/erasure/preview?document_id=first")["pages"]
    bank.delete("/documents/first")
    bank.settle()
    assert not tables_with("Ottilie") and not tables_with("ottili")
    found = " ".join(
        bank.recalled("What does the user drive, speak and keep?", tags=A, types=["observation"])
    )
    assert "The user drives a Saab." in found and "The user: I keep bees" in found and "Thai" not in found
    assert "bees" in bank.page(page)["body"]


def test_a_name_stays_while_another_chat_gives_it(bank):
    bank.retain(chat("My name is Maya."), document_id="first", tags=A)
    bank.retain(chat("I sail."), tags=A)
    bank.retain(chat("I row."), context="Chat with Maya", tags=A)
    bank.delete("/documents/first")
    assert texts(bank.facts()) == ["Maya sails.", "Maya rows."]


def test_erasing_only_the_introduction_unnames_the_rest_of_its_chat(bank):
    bank.learn(chat("My name is Ottilie. I sail."))
    bank.delete(f"/memories/{named(bank.facts(), 'name is')['id']}")
    bank.settle()
    assert texts(bank.facts()) == ["The user sails."] and not tables_with("Ottilie")


@pytest.mark.parametrize("by_retaining", [False, True])
def test_a_name_does_not_follow_a_chat_into_another_scope(bank, by_retaining):
    bank.learn(chat("My name is Maya."), tags=A)
    bank.learn(chat("I sail."), document_id="later", tags=A)
    bank.patch("/documents/later", {"tags": [*A, "sport"]})
    assert bank.facts()[-1]["text"] == "Maya sails."
    if by_retaining:
        bank.retain(chat("I sail."), document_id="later", tags=B)
    else:
        bank.patch("/documents/later", {"tags": B})
    bank.settle()
    assert set(bank.recalled("Who sails?", tags=B)) == {"The user sails."}


def test_an_llm_is_told_the_users_name(bank, llm):
    llm.on("retain", {"facts": [{"quote": "I sail.", "fact": "Maya sails."}]})
    bank.retain(chat("My name is Maya. I sail."), tags=A)
    llm.on("retain", {"facts": [{"quote": "I keep bees.", "fact": "Maya keeps bees."}]})
    bank.retain(chat("I keep bees."), tags=A)
    assert "Maya: I keep bees." in str(llm.asked("retain")[-1].body)
    assert bank.facts()[-1]["text"] == "Maya keeps bees."
