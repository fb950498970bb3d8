"""Which words are names."""

import pytest

from tests.memory.entities.test_kinds import kinds


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Phew, the parcel reached Rotterdam. Woohoo! Took it to Siemens.", {"Rotterdam", "Siemens"}),
        ("Ines, Tomas and Priya row on Sundays.", {"Ines", "Tomas", "Priya"}),
        (
            "We read the Code of Conduct, and then Lord of the Flies.",
            {"Code of Conduct", "Lord of the Flies"},
        ),
        ('Priya lent me "A Room with a View" once.', {"Priya", "Room with a View"}),
        ("[15 Jan 19:11] Tomas rang Priya.", {"Tomas", "Priya"}),
        ("She wrote to the President of France.", {"President", "France"}),
    ],
)
def test_the_names_in_a_text(bank, text, names):
    bank.retain(text)
    assert set(kinds(bank)) == names


def test_a_name_with_no_capital_counts_once_it_is_introduced(bank):
    bank.retain("Noor: my sister anjali lives by the sea", "Noor: my brother just moved")
    bank.retain("Noor: i lent the van to anjali")
    counts = {each["canonical_name"]: each["mention_count"] for each in bank.get("/entities")["items"]}
    assert counts == {"Noor": 3, "Anjali": 2} and kinds(bank)["Anjali"] == "person"
