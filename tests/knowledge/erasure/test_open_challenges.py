"""Erasure leaves no open challenge with a blank suggestion: accepting that would remove the block."""

from tests.mental_models import Model, settle_review

YORK, LEEDS = "The depot is in York.", "The depot is now in Leeds."


def pinned_page(bank):
    bank.learn(YORK, document_id="old")
    page = Model.page(bank, "Where is the depot?")
    bank.patch(f"{page.path}/blocks/{page.block('York')['id']}", {"pinned": True})
    return page


def test_a_block_that_only_once_cited_the_erased_source_keeps_its_challenge(bank):
    bank.learn(YORK, document_id="old")
    page = Model.page(bank, "Where is the depot?")
    block_id = page.block("York")["id"]
    bank.learn(YORK, document_id="new")
    bank.learn("Lunch is at noon.", document_id="old")
    page.refresh()
    bank.patch(f"{page.path}/blocks/{block_id}", {"pinned": True})
    bank.learn(LEEDS)
    [challenge] = page.reviews("challenge")
    bank.delete("/documents/old")
    bank.settle()
    assert page.reviews("challenge")[0]["suggested_text"] == challenge["suggested_text"]
    settle_review(bank, challenge, "accept")
    assert page.block("Leeds")["id"] == block_id


def test_the_challenge_of_a_hidden_block_is_withdrawn_and_returns_with_the_block(bank):
    page = pinned_page(bank)
    bank.learn(LEEDS)
    [challenge] = page.reviews("challenge")
    bank.delete("/documents/old")
    bank.settle()
    assert not page.reviews("challenge")
    settle_review(bank, page.reviews("flag")[0], "reject")
    bank.settle()
    assert [review["suggested_text"] for review in page.reviews("challenge")] == [challenge["suggested_text"]]
