"""A bank is read again by an engine that cuts and words its sentences differently."""

import pytest

from tests.mental_models import Model

BEES, LIFT = "Noor keeps bees. Noor sells honey at the market.", "The lift is broken. The stairs are steep."


@pytest.fixture
def old(bank):
    """A bank with one fact for each document, which from now on makes one for each sentence."""
    bank.put("", {})
    bank.patch("/config", {"updates": {"retain_extraction_mode": "verbatim"}})
    bank.learn(BEES, LIFT)
    assert [fact["text"] for fact in bank.facts()] == [BEES, LIFT]
    bank.patch("/config", {"updates": {"retain_extraction_mode": "concise"}})
    return bank


def read_again(bank):
    assert bank.post("/reprocess")["operation_id"] == bank.post("/reprocess")["operation_id"]
    bank.settle()
    return {each["text"] for each in bank.observations() if "lift" in each["text"] or "Noor" in each["text"]}


@pytest.mark.parametrize("layer", ["facts", "observations"])
@pytest.mark.parametrize(
    ("ruling", "left"),
    [({"state": "invalidated"}, set()), ({"text": "Noor keeps wasps."}, {"Noor keeps wasps."})],
)
def test_a_ruling_holds_though_its_sentences_would_now_be_split(old, layer, ruling, left):
    old.patch(f"/memories/{getattr(old, layer)()[0]['id']}", ruling)
    old.settle()
    assert read_again(old) == {"The lift is broken.", *left}
    assert "honey" not in str(old.recalled("Who sells honey?"))


def test_a_pinned_observation_stays_whole(old):
    old.patch(f"/memories/{old.observations()[0]['id']}", {"pinned": True})
    assert read_again(old) == {"The lift is broken.", BEES}


def test_what_a_person_took_off_a_page_stays_off(old):
    old.learn("Noor drives a red van.")
    page = Model.create(old, "What does Noor do?", name="Noor")
    assert "honey" in page["content"] and "van" in page["content"]
    page.write("Noor drives a red van.")
    assert "Noor sells honey at the market." in read_again(old)
    page.refresh()
    assert "van" in page["content"] and "honey" not in page["content"] and "bees" not in page["content"]
