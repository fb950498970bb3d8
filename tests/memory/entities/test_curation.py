import uuid

import pytest

from tests.beliefs import profile


def entity(bank, name):
    [found] = [each for each in bank.get("/entities")["items"] if each["canonical_name"] == name]
    return found


def test_a_merge_lasts(bank):
    bank.learn("Robert Lind keeps bees.", "Bobby sells honey.")
    robert, bobby = entity(bank, "Robert Lind"), entity(bank, "Bobby")
    merged = bank.post(f"/entities/{robert['id']}/merge", {"entity_ids": [bobby["id"]]})
    assert (merged["mention_count"], merged["aliases"]) == (2, ["Bobby", "Robert Lind"])
    assert bank.send("GET", f"/entities/{bobby['id']}").status_code == 404
    bank.learn("Bobby moved house.")
    assert entity(bank, "Robert Lind")["mention_count"] == 3


def test_a_split_lasts_and_takes_observations_with_it(bank):
    bank.learn("Alice Chen works at Google.", document_id="work")
    bank.learn("Alice plays the cello in Toronto.", document_id="music")
    split = {"memory_ids": [bank.facts()[1]["id"]], "name": "Alice Wong"}
    bank.post(f"/entities/{entity(bank, 'Alice Chen')['id']}/split", split)
    bank.learn("Alice plays the cello in Toronto.\n\nAlice loves Toronto.", document_id="music")
    assert [entity(bank, name)["mention_count"] for name in ("Alice Chen", "Alice Wong")] == [1, 2]
    cello = [each["entities"] for each in bank.observations() if each["text"].endswith("cello in Toronto.")]
    assert cello and not any("Chen" in names for names in cello)


def test_a_name_that_was_split_off_is_not_merged_again(bank):
    bank.retain("Jennifer Okafor paints.", "Jenifer Okafor sings.")
    bank.post(f"/entities/{entity(bank, 'Jennifer Okafor')['id']}/split", {"aliases": ["Jenifer Okafor"]})
    bank.retain("Jenifer Okafor dances.")
    assert entity(bank, "Jenifer Okafor")["mention_count"] == 2


def test_a_new_name_lasts_and_the_old_one_still_finds_it(bank):
    bank.retain("Alice Chen paints.")
    bank.patch(f"/entities/{entity(bank, 'Alice Chen')['id']}", {"name": "Ali"})
    bank.retain("Alice Chen sings.")
    assert entity(bank, "Ali")["mention_count"] == 2


@pytest.mark.parametrize(
    ("method", "action", "body", "status"),
    [
        ("PATCH", "", {}, 400),
        ("PATCH", "", {"name": "?"}, 422),
        ("POST", "/merge", {"entity_ids": [str(uuid.uuid4())]}, 404),
        ("POST", "/split", {}, 422),
        ("POST", "/split", {"aliases": ["Alice Chen"]}, 400),
        ("POST", "/split", {"aliases": ["Bob"]}, 400),
        ("POST", "/split", {"memory_ids": [str(uuid.uuid4())]}, 400),
    ],
)
def test_a_change_that_makes_no_sense_is_refused(bank, method, action, body, status):
    bank.retain("Alice Chen paints.")
    before = entity(bank, "Alice Chen")
    assert bank.send(method, f"/entities/{before['id']}{action}", body).status_code == status
    assert entity(bank, "Alice Chen") == before


@pytest.mark.parametrize("name", ["Alice Wong", "alice  wong"])
def test_facts_split_off_to_an_existing_name_join_that_entity(bank, name):
    bank.learn("Alice Chen works at Google.", "Alice Chen plays the cello.", "Alice Chen met Alice Wong.")
    wong, moved = entity(bank, "Alice Wong"), [each["id"] for each in bank.facts()[1:]]
    split = {"memory_ids": moved, "name": name}
    assert bank.post(f"/entities/{entity(bank, 'Alice Chen')['id']}/split", split)["id"] == wong["id"]
    bank.settle()
    assert [entity(bank, name)["mention_count"] for name in ("Alice Chen", "Alice Wong")] == [1, 2]
    assert [each["entities"] for each in bank.observations()[1:]] == ["Alice Wong"] * 2


def test_a_merge_rewrites_the_profile_without_consolidating_every_fact_again(bank):
    bank.learn("Robert Lind keeps bees. Robert Lind plays chess. Robert Lind speaks Thai.")
    bank.learn("Bobby sells honey. Bobby owns a boat.")
    merge = {"entity_ids": [entity(bank, "Bobby")["id"]]}
    bank.post(f"/entities/{entity(bank, 'Robert Lind')['id']}/merge", merge)
    assert bank.get("/stats")["pending_consolidation"] == 1
    bank.settle()
    assert "bees" in (text := profile(bank, "Robert Lind")) and "honey" in text
