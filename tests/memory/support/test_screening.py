"""The local stage of the judge of support, on the real model."""

import random

import pytest

from memory.support import Claim
from memory.support.pieces import pieces_of, sentences_of
from memory.support.screening import screen
from tests.benchmarks.support import measure
from tests.training.labelled_claims import FOLDER, read_claims

CHAT = """Written on: Tuesday 9 June 2026
User: Odile
the user: my brother Remy lent me his van yesterday
assistant: Do you still live in Nantes?
the user: no, Rennes now
the user: I will sell the piano in July"""


def outcome(text, *sources, **kind):
    [verdict] = screen([Claim(text, sources, **kind)])
    return verdict and verdict.outcome


def test_a_sample_of_unseen_claims_is_mostly_settled_and_rightly():
    sample = random.Random(0).sample(read_claims(FOLDER / "held_out.jsonl"), 50)
    shares = measure(sample)  # loose bounds, as 50 claims allow; `make bench-support` scores them all
    assert shares["false_accepted"] <= 0.1 and shares["true_refused"] <= 0.1 and shares["left_to_llm"] <= 0.6


@pytest.mark.parametrize(
    "text",
    [
        "Odile lent Remy a van.",
        "Odile lives in Nantes.",
        "Odile sold the piano in July.",
        "Remy lent Odile his Renault van.",
        "- Odile lives in Rennes.\n- Odile has sold the piano.",
    ],
)
def test_a_false_claim_is_not_accepted_where_a_true_one_is(text):
    assert outcome("Remy lent Odile his van on 8 June 2026.", CHAT) == "supported"
    assert outcome(text, CHAT) != "supported"


def test_a_refusal_names_what_is_wrong():
    [verdict] = screen([Claim("Odile lives in Marseille.", [CHAT])])
    assert not verdict.is_supported and "Marseille" in verdict.reason


def test_a_sentence_of_a_source_is_supported_unless_it_was_replaced():
    sentence = "Der Vertrag läuft Ende Januar aus."
    assert outcome(sentence, f"[2026-02-10] Brandt liefert die Bremsen. {sentence}") == "supported"
    assert outcome(sentence, f"[2026-02-10, replaced 2026-05-18] {sentence}") is None
    assert outcome("Vaccines cause autism.", "It is false that Vaccines cause autism.") != "supported"


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("Odile's home is in Nantes.", "[2026-02-10, replaced 2026-05-18] Odile lives in Nantes."),
        ("Odile lives in Rennes.", "Odile wohnt seit dem Sommer nicht mehr in Nantes, sondern in Rennes."),
        ("| Who | Where |\n| --- | --- |\n| Odile | Rennes |", CHAT),
        ("Not true:\n- Odile lives in Rennes.", CHAT),
        ("Odile lives in Rennes. " * 20, CHAT),
        ("Odile lives in Rennes.", "Odile lives in Rennes " + "and works there " * 100),
    ],
)
def test_what_the_model_cannot_read_is_left_to_the_llm(text, source):
    assert outcome(text, source) is None


def test_a_claim_is_cut_into_sentences_that_stand_alone():
    claim = "Dr. Ito is a **vet**. She has a cat. Bo has two.\n\n1. Cy has none."
    assert sentences_of(claim) == ["Dr. Ito is a vet. She has a cat.", "Bo has two.", "Cy has none."]


def test_a_sentence_is_read_beside_its_own_lines_of_a_long_source():
    filler = "\n".join(f"the user: invoice {number} for the printer was paid" for number in range(100))
    [piece] = pieces_of("Odile no longer lives in Nantes.", [f"{filler}\n{CHAT}\n{filler}"])
    assert "Do you still live in Nantes? Odile: no, Rennes now" in piece.premise
    assert "invoice" not in piece.premise
