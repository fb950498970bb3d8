import json

import pytest

from memory.models import Link


@pytest.mark.parametrize(
    ("text", "facts"),
    [
        ("# Studio\n## Kiln\nIt is fired on\nFridays.", ["Studio › Kiln: It is fired on Fridays."]),
        ("See [the rota](http://x/(1)) for **all** shifts.", ["See the rota for all shifts."]),
        (
            "The kiln cracked. It had been fired too fast. Glazes are in the cellar.",
            ["The kiln cracked. It had been fired too fast.", "Glazes are in the cellar."],
        ),
        ("We run two kilns:\n\n- Bertha\n- Olga", ["We run two kilns:", "We run two kilns: Bertha; Olga"]),
        (
            "|Kiln|Heat|\n|-|-|\n|Bertha|900|\n|Olga|1200|",
            ["Kiln: Bertha; Heat: 900", "Kiln: Olga; Heat: 1200"],
        ),
        ("Fire it so:\n```\nkiln  --slow\n```", ["Fire it so:", "Fire it so: kiln  --slow"]),
        ("Date: 2024-05-01\nOwner: Priya", ["Date: 2024-05-01", "Owner: Priya"]),
        ("# Only a title", ["Only a title"]),
        (
            "Ana: Hi Ben! I live in Porto and teach pottery.\nBen: Wow, thanks! I'm selling my van.",
            ["Ana lives in Porto.", "Ana teaches pottery.", "Ben is selling their van."],
        ),
        ("Ana: Hi! I got the job!\nBen: Great, thanks for sharing!", ["Ana got the job!"]),
        (
            "Ana: I think I lost my keys, Ben. My sister and I looked.\nBen: I hope you found the keys.",
            [
                "Ana thinks they lost their keys.",
                "Ana: My sister and I looked.",
                "Ben: I hope you found the keys.",
            ],
        ),
        (
            "Ana: Are you allergic to nuts?\nBen: Yes.",
            [
                "Ana asked Ben: Are you allergic to nuts?",
                'Asked "Are you allergic to nuts?", Ben answered: Yes.',
            ],
        ),
        (
            "Priya teaches maths. She lives in Paris.\n\nHer brother is a nurse.",
            ["Priya teaches maths.", "Priya lives in Paris.", "Priya's brother is a nurse."],
        ),
        ("Alice met Bob. He was late.", ["Alice met Bob. He was late."]),
        (
            "Ana and Ben run a studio.\n\nThey open at nine.",
            ["Ana and Ben run a studio.", "Ana and Ben open at nine."],
        ),
        ("Amended by [17. Data Layout](17.md)", ["Amended by 17. Data Layout"]),
        (
            "# Plan\n## Kiln is sold\n## See [rota](r.md)\nAna opens.",
            ["Plan: Kiln is sold", "Plan › See rota: Ana opens."],
        ),
        ("Run this:\n\n    # slowly\n    kiln fire\n", ["Run this:", "Run this: # slowly\nkiln fire"]),
        (
            "    The kiln is hot.\n\n    - Bertha fires\n    - Olga dries",
            ["The kiln is hot.", "Bertha fires", "Olga dries"],
        ),
        (
            "---\ntitle: Guide\nauthor: Ana\n---\nThe kiln is hot.",
            ["Guide: author: Ana", "Guide: The kiln is hot."],
        ),
        (
            '{"kilns": [{"name": "Olga", "heat": 900, "site": {"city": "Porto"}}]}',
            ["kilns: name: Olga, heat: 900", "kilns › Olga › site: city: Porto"],
        ),
        (
            '+++\ntitle = "Guide"\n+++\n{% note %}\nThe kiln is hot.\n{% endnote %}',
            ["Guide: The kiln is hot."],
        ),
        (
            "---\n# a remark\ntitle: Guide\n---\n# Guide\n## Kiln {#kiln}\nIt is hot.",
            ["Guide › Kiln: It is hot."],
        ),
        ("|Kiln|\n|-|\n|Olga|1200|", ["Kiln: Olga; 1200"]),
        ("Reminder: I owe Ben a bowl.", ["Reminder: I owe Ben a bowl."]),
        ("Model: XC90\nSystem: Linux", ["Model: XC90", "System: Linux"]),
        ("> " * 30 + "The kiln is hot.", ["The kiln is hot."]),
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


@pytest.mark.parametrize(
    ("context", "kind", "text"),
    [
        ("Maya's diary", "world", "Maya sold their van."),
        ("a message from the user", "world", "The user sold their van."),
        ("Marlow is speaking", "experience", "Marlow sold their van."),
        ("notes from Berlin", "world", "I sold my van."),
    ],
)
def test_the_context_tells_who_speaks_in_prose(bank, context, kind, text):
    bank.put("", {"name": "Marlow"})
    bank.retain("I sold my van.", context=context)
    assert [(fact["fact_type"], fact["text"]) for fact in bank.facts()] == [(kind, text)]


@pytest.mark.parametrize("as_json", [False, True])
def test_the_end_of_a_long_turn_is_still_the_assistants_and_a_banks_id_is_nobody(api, as_json):
    bank = api("bot::room9::u3")
    options = "".join(
        f"## Route {n}\n\nFare: {n} euros\n\n{'The line runs along the coast ' * 28}.\n\n" for n in range(11)
    )
    turns = {"user": "Which route is best?", "assistant": f"{options}I would choose the night train."}
    chat = [{"role": role, "content": said} for role, said in turns.items()]
    bank.retain(json.dumps(chat) if as_json else "\n".join(f"{role}: {said}" for role, said in turns.items()))
    _, *answer = bank.facts()
    assert len(turns["assistant"]) > 9000 and {fact["fact_type"] for fact in answer} == {"experience"}
    assert answer[-1]["text"] == "Route 10: The assistant: I would choose the night train."
    assert "room9" not in json.dumps([fact["text"] for fact in answer] + bank.get("/entities")["items"])
    bank.assert_quotes(answer[-1]["evidence"])


def test_yesterday_is_the_speakers_own_and_a_ticket_is_no_year(bank):
    bank.retain("Yesterday I sailed.", "We closed ticket 2031.", timestamp="2026-03-01T00:20+13:00")
    sailed, ticket = bank.facts()
    assert sailed["text"] == "Yesterday (28 February 2026) I sailed."
    assert (sailed["occurred_start"], ticket["occurred_start"]) == ("2026-02-27T11:00:00Z", None)
    assert bank.recalled("ticket 2031")[0] == ticket["text"]


@pytest.mark.parametrize(
    ("text", "effect", "cause"),
    [
        (
            "Alice quit because she worked 80-hour weeks.",
            "Alice quit because she",
            "Alice worked 80-hour weeks.",
        ),
        ("It rained all day, so the match was cancelled.", "It rained all day, so", "It rained all day."),
        ("The disk filled up. As a result, the backup failed.", "As a result", "The disk filled up."),
        ("A storm hit Leeds. The flight was late due to the storm.", "The flight", "A storm hit Leeds."),
        (
            "The outage lasted an hour. The outage led to a refund.",
            "The outage led",
            "The outage lasted an hour.",
        ),
    ],
)
def test_a_reason_stays_in_its_fact_and_is_linked_as_its_cause(bank, text, effect, cause):
    bank.retain(text)
    [link] = Link.objects.filter(kind="caused_by")
    assert link.source.text.startswith(effect) and link.target.text == cause
    bank.assert_quotes([fact["evidence"][0] for fact in bank.facts()])
