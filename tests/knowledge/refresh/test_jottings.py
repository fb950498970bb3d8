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
