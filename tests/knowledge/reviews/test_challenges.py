"""Challenges that share a block."""

import pytest

from tests.beliefs import named
from tests.mental_models import Model, settle_review

DEPOT = "Where is the depot, and when does it open?"
YORK, LEEDS = "The depot is in York.", "The depot is now in Leeds."
SIX, SEVEN = "The depot opens at 6:00.", "The depot now opens at 7:00."


@pytest.mark.parametrize("layout", ["{} Ask Ines. {}", "- {}\n- Ask Ines.\n- {}"])
@pytest.mark.parametrize("order", [1, -1])
def test_accepting_one_challenge_leaves_the_other_on_the_same_block(bank, layout, order):
    model = Model.create(bank, DEPOT, content=layout.format(YORK, SIX))
    bank.learn(LEEDS, SEVEN)
    first, second = model.reviews("challenge")[::order]
    settle_review(bank, first, "accept")
    [left] = model.reviews("challenge")
    assert (left["id"], left["suggested_text"]) == (second["id"], layout.format(LEEDS, SEVEN))
    assert "Not current" in bank.client.get(f"/banks/{bank.id}/wiki/models/{model.id}").text
    settle_review(bank, second, "accept")
    assert model["content"] == layout.format(LEEDS, SEVEN) and not model.reviews("challenge")


def test_a_challenge_follows_its_sentence_through_an_edit_of_the_rest(bank):
    model = Model.create(bank, DEPOT, content=f"Parcels leave at noon, or a little later on Fridays. {YORK}")
    bank.learn(LEEDS)
    model.write(f"Parcels leave at noon, or a little later on Mondays.\n\n{YORK} Ask Ines.")
    settle_review(bank, model.reviews("challenge")[0], "accept")
    assert model.block("Leeds")["text"] == f"{LEEDS} Ask Ines."


def test_an_instruction_is_challenged_when_it_can_no_longer_be_followed(bank):
    model = Model.create(bank, "How do lorries get in?", content="Use the north gate.")
    bank.learn("The south gate is closed.", "The north gate was repainted.")
    assert not model.reviews("challenge")
    bank.learn("The north gate is closed.")
    [challenge] = model.reviews("challenge")
    assert challenge["suggested_text"] == "The north gate is closed."


def test_a_dated_memo_challenges_a_block_from_a_file_that_was_only_added_later(bank):
    bank.learn(YORK, metadata={"file_name": "depot.txt"})
    model = Model.create(bank, DEPOT)
    bank.patch(f"{model.path}/blocks/{model.block('York')['id']}", {"pinned": True})
    bank.learn(LEEDS, timestamp="2024-05-01")
    assert "Leeds" in model.reviews("challenge")[0]["suggested_text"]
    assert (
        "· added " in bank.client.get(f"/banks/{bank.id}/memories/{named(bank.facts(), 'York')['id']}").text
    )


@pytest.mark.parametrize(
    ("edition", "count"),
    [
        ("Parcels are sent by the usual carrier, unless the order names another.", 1),
        ("Dogs wait outside.", 0),
    ],
)
def test_a_new_edition_that_rewrites_a_pinned_sentence_challenges_it(bank, edition, count):
    manual = "# Depot\n\n## Parcels\n\n{}\n\nParcels are sent on weekdays only."
    bank.learn(manual.format("Parcels are sent by the usual carrier."), document_id="manual")
    model = Model.create(bank, "How are parcels sent?")
    bank.patch(f"{model.path}/blocks/{model.block('carrier')['id']}", {"pinned": True})
    bank.learn(manual.format(edition), document_id="manual")
    assert [review["suggested_text"] for review in model.reviews("challenge")] == [edition] * count
