"""Pages that are written from conversations."""

import pytest

from knowledge.statements.describing import last_said, origin_of
from knowledge.suggestions.suggesting import create_document_page
from memory.consolidation.engines.llm.statements import Statements
from memory.models import Document, Fact
from tests.beliefs import named
from tests.mental_models import Model

THREAD = """# Boat repairs

[2024-03-04 09:10:00+00:00] Ines Duarte: The blue skiff leaks at the stern.

 I have ordered two tins of resin.
[2024-03-05 17:45:00+00:00] Omar Haddad: I own a sander and three clamps.

 My workshop is behind the mill.
[2024-03-06 08:00:00+00:00] Ines Duarte: I have booked the slipway for the repair.
"""


def test_each_message_is_a_block_that_keeps_its_sender_and_day(bank):
    bank.learn(THREAD)
    node, _ = create_document_page(bank.row, Document.objects.get(bank=bank.row))
    bank.settle()
    page = Model(bank, node.content.public_id, node.public_id)
    assert [" ".join(block["text"].split()) for block in page["blocks"]] == [
        "**Ines Duarte, 4 March 2024:** The blue skiff leaks at the stern. I have ordered two tins of resin.",
        "**Omar Haddad, 5 March 2024:** I own a sander and three clamps. My workshop is behind the mill.",
        "**Ines Duarte, 6 March 2024:** I have booked the slipway for the repair.",
    ]
    bank.assert_quotes([each for block in page["blocks"] for each in block["evidence"]])
    bank.delete(f"/memories/{named(bank.facts(), 'sander')['id']}")
    bank.settle()
    assert page.block("mill")["text"].startswith("**Omar Haddad, 5 March 2024:**")
    assert "sander" not in page["content"]


def test_a_persons_page_has_their_own_words_under_each_threads_title_in_the_order_said(bank):
    bank.learn(THREAD)
    text = Model.create(bank, "What do we know about Ines Duarte?")["content"]
    assert text.startswith("## Boat repairs") and text.index("resin") < text.index("slipway")
    assert "sander" not in text


@pytest.mark.parametrize(
    "question", ["What is the plan for the boat repairs?", "What do we know about boat repairs?"]
)
def test_a_thread_whose_title_is_asked_for_is_given_whole(bank, question):
    bank.learn(THREAD)
    text = Model.create(bank, question)["content"]
    assert text.index("resin") < text.index("**Omar Haddad, 5 March 2024:**") < text.index("slipway")


def test_a_question_about_a_user_finds_what_they_said_in_other_words_and_follows_it(bank):
    said = ["im vegan btw", "i work nights at the bakery", "my brother lives in Lyon"]
    bank.learn(*(f"user: {words}" for words in said), tags=["user:a"])
    diet, everything, politics = (
        Model.create(bank, question, tags=["user:a"], trigger={"refresh_after_consolidation": True})
        for question in (
            "What are the user's dietary needs?",
            "Summarize this user",
            "How does the user vote?",
        )
    )
    assert "vegan" in diet["content"] and "Lyon" not in diet["content"]
    assert all(words in everything["content"] for words in said) and not politics["blocks"]
    bank.learn("user: cant have gluten, it makes me ill", tags=["user:a"])
    assert "gluten" in diet["content"] and "gluten" in everything["content"]


def test_a_question_about_two_things_finds_each(bank):
    said = ["ive got two rabbits", "i drive an old fiesta", "my brother lives in Lyon"]
    bank.learn(*(f"user: {words}" for words in said), tags=["user:a"])
    text = Model.create(bank, "What pets and vehicles does the user have?", tags=["user:a"])["content"]
    assert "rabbits" in text and "fiesta" in text and "Lyon" not in text


def test_an_llm_is_told_the_day_of_a_message_in_a_file_that_states_no_date(bank):
    bank.retain(
        "[2024-03-04 09:10] Ines: I own a skiff.\n[2024-03-05 09:10] Omar: I own a sander.",
        metadata={"file_name": "c.txt"},
    )
    fact = Fact.objects.with_source().get(bank=bank.row, text__contains="skiff")
    assert fact.source.part.is_undated
    assert (
        origin_of(fact)["said"]
        == last_said([fact])
        == Statements([fact]).shown(fact)["said_on"]
        == "2024-03-04"
    )
