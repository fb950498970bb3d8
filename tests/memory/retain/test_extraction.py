import json

import pytest


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("# Studio\n## Kiln\nIt is fired on\nFridays.", ["Studio › Kiln: It is fired on Fridays."]),
        ("See [the rota](http://x/(1)) for **all** shifts.", ["See the rota for all shifts."]),
        (
            "The kiln cracked. It had been fired too fast. Glazes are in the cellar.",
            ["The kiln cracked. It had been fired too fast.", "Glazes are in the cellar."],
        ),
        ("We run two kilns:\n\n- Bertha\n- Olga", ["We run two kilns: Bertha; Olga"]),
        (
            "|Kiln|Heat|\n|-|-|\n|Bertha|900|\n|Olga|1200|",
            ["Kiln: Bertha; Heat: 900", "Kiln: Olga; Heat: 1200"],
        ),
        ("Fire it so:\n```\nkiln  --slow\n```", ["Fire it so: kiln  --slow"]),
        ("Date: 2024-05-01\nOwner: Priya", ["Date: 2024-05-01", "Owner: Priya"]),
        ("# Only a title", ["Only a title"]),
        (
            "Ana: Hi Ben! I live in Porto and teach pottery.\nBen: Wow, thanks! I'm selling my van.",
            ["Ana lives in Porto and teaches pottery.", "Ben is selling their van."],
        ),
        ("倉庫の鍵は受付にあります", ["倉庫の鍵は受付にあります"]),
    ],
)
def test_facts_stand_alone(bank, text, facts):
    bank.retain(text)
    assert [fact["text"] for fact in bank.facts()] == facts
    bank.assert_quotes([fact["evidence"][0] for fact in bank.facts()])


def test_the_banks_own_agent_has_experiences(bank):
    bank.put("", {"name": "Marlow"})
    chat = [
        {"role": "user", "content": 'I bought a "Škoda".\nIt is green.'},
        {"role": "assistant", "content": "I recommended a wall charger."},
    ]
    bank.retain(json.dumps(chat))
    assert [(fact["fact_type"], fact["text"]) for fact in bank.facts()] == [
        ("world", 'The user bought a "Škoda". It is green.'),
        ("experience", "Marlow recommended a wall charger."),
    ]
    bank.assert_quotes([fact["evidence"][0] for fact in bank.facts()])
