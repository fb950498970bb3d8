"""Challenges that share a block."""

import pytest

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
