import pytest


def entities(bank):
    return {each["canonical_name"]: each["mention_count"] for each in bank.get("/entities")["items"]}


def name_each(bank, names, kind, **item):
    for name in names:
        bank.retain("it was noted.", entities=[{"text": name, "type": kind}], **item)


@pytest.mark.parametrize(
    ("names", "kind", "known_as"),
    [
        (["Alice", "Alice C.", "Alice Chen", "Dr Alice Chen", "alice"], "person", "Alice Chen"),
        (["Alice M. Chen", "Alice Chen", "Alice C."], "person", "Alice M. Chen"),
        (["Jennifer Okafor", "Jenifer Okafor"], "person", "Jennifer Okafor"),
        (["Mika", "mika ", "MIKA"], "", "Mika"),
        (["İzmir", "İzmir", "Izmir"], "location", "İzmir"),
        (["Acme", "Acme Inc.", "ACME, Ltd"], "org", "Acme"),
        (["Elasticsearch", "Elastic Search", "Elasticsaerch"], "product", "Elasticsearch"),
    ],
)
def test_forms_of_one_name_are_one_entity(bank, names, kind, known_as):
    name_each(bank, names, kind)
    assert entities(bank) == {known_as: len(names)}


@pytest.mark.parametrize(
    ("names", "kind"),
    [
        (["Alice Chen", "Alice Cheng", "Alice Wong"], "person"),
        (["Maria Rossi", "Mario Rossi", "Maria Rossi Bianchi"], "person"),
        (["Mr Park", "Mrs Park", "John Ames", "John Ames Jr"], "person"),
        (["Amazon", "Amazon RDS", "Python 3.1", "Python 31", "Python"], "product"),
        (["Colombia", "Columbia", "Austria", "Australia"], "location"),
    ],
)
def test_names_that_only_look_alike_stay_apart(bank, names, kind):
    name_each(bank, names, kind)
    assert entities(bank) == dict.fromkeys(names, 1)


def test_numbers_surnames_and_letters_part_entities_of_one_day_and_company(bank):
    bank.retain(
        "Acme sent Invoice 7741 to Ines Park.",
        "Acme sent Invoice 7742 to Tomas Park.",
        "Acme hired Roman.",
        "Acme ships to Oman.",
        timestamp="2025-03-01T09:00:00",
    )
    six = ["Invoice 7741", "Invoice 7742", "Ines Park", "Tomas Park", "Roman", "Oman"]
    assert entities(bank) == {"Acme": 4} | dict.fromkeys(six, 1)


def test_a_first_name_goes_to_whoever_keeps_the_same_company(bank):
    bank.retain("Alice Chen works at Google.", "Alice Wong teaches in Toronto.")
    bank.retain("Alice was promoted at Google.", "Alice bought a flat in Toronto.")
    assert [fact["entities"] for fact in bank.facts()[2:]] == ["Alice Chen, Google", "Alice Wong, Toronto"]


def test_a_first_name_goes_to_whoever_was_spoken_of_at_that_time(bank):
    bank.retain("Alice Chen paints.", timestamp="2025-01-10T09:00:00")
    bank.retain("Alice Wong sings.", timestamp="2025-06-10T09:00:00")
    bank.retain("Alice is tired.", timestamp="2025-01-11T09:00:00")
    assert entities(bank) == {"Alice Chen": 2, "Alice Wong": 1}


def test_a_first_name_that_nothing_places_is_given_to_neither(bank):
    bank.retain("Alice Chen paints.", "Alice Wong sings.")
    bank.retain("Alice is tired.")
    bank.retain("Alice Diaz runs.")
    assert entities(bank) == dict.fromkeys(["Alice Chen", "Alice Wong", "Alice", "Alice Diaz"], 1)


def test_a_surname_refers_back_within_its_document(bank):
    bank.retain("Alice Chen runs the lab.\n\nDr. Chen hired two interns.")
    assert entities(bank) == {"Alice Chen": 2}


def test_a_caller_may_have_its_entities_taken_as_they_are(bank):
    name_each(bank, ["Alice Chen"], "person")
    name_each(bank, ["Alice", "alice"], "person", resolve_entities=False)
    assert entities(bank) == {"Alice Chen": 1, "Alice": 2}


def test_a_surname_goes_with_the_only_document_that_gave_it(bank):
    bank.retain("Alice paints.")
    bank.retain("Alice Chen sings.", document_id="d")
    bank.delete("/documents/d")
    assert entities(bank) == {"Alice": 1}
