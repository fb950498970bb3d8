"""Notes whose lines have nothing to do with each other."""

import pytest

from tests.mental_models import Model

POINTS = [
    "The kiln is fired on Fridays.",
    "Priya Nair joined as head of support.",
    "The van needs new tyres.",
    "The kiln reaches 1,200 degrees.",
    "Invoices go out on the first of the month.",
]


@pytest.mark.parametrize("mark", ["", "- "])
def test_a_page_takes_only_its_own_lines_from_minutes_and_follows_them(bank, mark):
    minutes = "# Minutes\n\n" + "\n".join(mark + point for point in POINTS)
    bank.learn(minutes, document_id="minutes")
    model = Model.create(bank, "What do we know about the kiln?")
    assert [point for point in POINTS if point in model["content"]] == [POINTS[0], POINTS[3]]
    bank.learn(f"{minutes}\n{mark}The kiln has a new door.", document_id="minutes")
    model.refresh()
    assert "new door" in model["content"] and "tyres" not in model["content"]


def test_lines_under_a_heading_of_their_own_stay_together(bank):
    lines = [
        "The kiln is fired on Fridays.",
        "Gloves must be worn.",
        "Doors stay shut.",
        "Pots cool overnight.",
    ]
    bank.learn("# Workshop\n\n## Firing\n\n" + "\n".join(lines) + "\n\n## Van\n\nIt needs tyres.")
    content = Model.create(bank, "When is the kiln fired?")["content"]
    assert all(line in content for line in lines)


def test_of_a_long_text_with_no_headings_a_page_has_only_the_paragraphs_around_its_answer(bank):
    duties = [
        f"The harbour master inspects berth {number} of the outer basin and records its moorings in the log, "
        f"which the clerk of pier {number} copies for the insurers."
        for number in range(1, 46)
    ]
    duties[30] = "The harbour master serves for a term of three years."
    bank.retain("\n\n".join(duties), document_id="harbour.txt")
    page_id = bank.create_page(
        "Term", "How long is the harbour master's term?", trigger={"fact_types": ["world"]}
    )
    body = bank.page(page_id)["body"]
    assert "three years" in body and len(body) < 4000


def test_a_short_chapter_is_given_whole_and_in_order_when_several_of_its_sections_answer(bank):
    rules = {
        "Engines": "Engines over ten horsepower are banned on the lake.",
        "Music": "Keep your radio at home.",
        "Nets": "Fishing nets are banned on the lake.",
        "Fires": "Open fires are banned on the shore of the lake.",
    }
    chapter = "\n\n".join(f"### {name}\n\n{rule}" for name, rule in rules.items())
    bank.learn(f"# Guide\n\n## Rules\n\n{chapter}\n\n## Cafe\n\nThe cafe sells soup.")
    body = bank.page(bank.create_page("Bans", "What is banned on the lake?"))["body"]
    assert chapter.replace("###", "####") in body and "soup" not in body
