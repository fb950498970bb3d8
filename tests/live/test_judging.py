"""The tasks that need judgement, against a real model. Run with -s to read what it wrote."""

from django.test import override_settings

from memory.support import Claim
from memory.support.asking import ask_llm

CLAIMS = [  # the source, the claim, and whether it follows
    ("Priya moved to NYC in May.", "Priya moved to New York City in May.", True),
    ("Tomas is not allergic to shellfish.", "Tomas is allergic to shellfish.", False),
    ("Odile reports to Henrik.", "Henrik reports to Odile.", False),
    ("Die Rechnung ist am Freitag fällig.", "The invoice is due on Friday.", True),
    ("We plan to close the Graz office.", "The Graz office has been closed.", False),
    ("Dogs are not allowed in the lab.", "Dogs are prohibited in the lab.", True),
]
DELIVERIES = {
    "2025-02-10": "Brandt delivered the valves nine days late.",
    "2025-05-12": "Brandt delivered the pumps two weeks late.",
    "2025-09-03": "Brandt delivered the gaskets five days late.",
}


def test_the_model_tells_a_rewording_from_a_falsehood(bank):
    verdicts = ask_llm(bank.row, [Claim(text, [source]) for source, text, _ in CLAIMS])
    assert [verdict.is_supported for verdict in verdicts] == [follows for *_, follows in CLAIMS]


def test_three_late_deliveries_become_a_pattern(bank):
    with override_settings(LLM_MODEL=""):
        for day, text in DELIVERIES.items():
            bank.retain(text, timestamp=day)
    bank.settle()
    observations = bank.observations()
    print([(each["text"], each["proof_count"]) for each in observations])
    assert [each["proof_count"] for each in observations if each["is_pattern"]] == [3]
    assert len(observations) == 4
