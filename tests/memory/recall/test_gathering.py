"""Questions whose answer is spread over many remarks."""

import pytest

from memory.recall.gathering import ASKS_FOR_SEVERAL
from tests.api import FACTS
from tests.memory.recall.test_order import parts_by_text, reranked

TRIPS = ["Noor: We spent Easter in Lisbon.", "Noor: I was in Krakow for a wedding."]
CHATTER = [
    "Noor: Cities wear me out.",
    "Noor: Big cities are all noise.",
    "Noor: Cities need more trees.",
    "Noor: The kiln is cold again.",
]


@pytest.mark.parametrize(
    "question",
    [
        "Which cities has Noor seen?",
        "what instruments does ida play",
        "What kinds of bread do I bake?",
        "In which years did Ana race?",
        "Where has Noor worked?",
        "What have I planted?",
        "Who are Ida's cousins?",
        "How many times did Ana move?",
        "What do Ida and Ana both like?",
        "List all my allergies.",
    ],
)
def test_a_question_asks_for_several(question):
    assert ASKS_FOR_SEVERAL.search(question)


@pytest.mark.parametrize(
    "question",
    [
        "What is Noor's address?",
        "Which class does Ida teach?",
        "Which bus does Ana take?",
        "What was in the box?",
        "How many days is the course?",
        "How long has Noor been a baker?",
        "Who has the keys?",
        "What happens if the kiln cracks?",
    ],
)
def test_a_question_asks_for_one(question):
    assert not ASKS_FOR_SEVERAL.search(question)


def test_the_members_of_a_class_come_before_remarks_that_only_use_its_word(bank):
    for day, line in enumerate([*TRIPS, *CHATTER], 1):
        bank.retain(line, timestamp=f"2025-05-0{day}T09:00:00Z")
    question = "Which cities has Noor been to?"
    parts = parts_by_text(bank, question)
    assert [("Lisbon" in text or "Krakow" in text) for text in parts] == [True] * 2 + [False] * 4
    assert ["kind" in each for each in parts.values()] == [True] * 2 + [False] * 4
    assert reranked(bank, question) == 6


def test_whoever_talks_is_no_answer_to_who(bank):
    bank.retain("Noor: I climb with Petra Lind.\nIda: Noor climbs far too much.\nNoor: Ida hates climbing.")
    parts = parts_by_text(bank, "Who has Noor climbed with?")
    assert len(parts) == 3 and ["Petra" in text for text in parts if "kind" in parts[text]] == [True]


def test_a_document_is_still_found_by_the_name_of_the_class(bank):
    bank.retain("The cities that we serve are Leeds and York.", "The depot is in Hull.")
    first = bank.recalled("Which cities are served?", types=FACTS)[0]
    assert "Leeds" in first and "keyword" in parts_by_text(bank, "Which cities are served?")[first]
