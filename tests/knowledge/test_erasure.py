from tests.beliefs import tables_with
from tests.knowledge.pages import Model, settle_review

GATE = "What is the gate code?"
SOURCE = "# Gate 5582\n\nThe gate code is 5582.\n"


def test_an_erased_source_leaves_every_revision_proposal_review_and_the_trash(bank):
    written = Model.create(bank, GATE, content="The gate code is 1111.")
    bank.learn(SOURCE, document_id="gate")
    page, trashed = Model.page(bank, GATE), Model.page(bank, GATE, name="Old")
    waiting = Model.page(bank, GATE, name="Careful", needs_approval=True)
    bank.learn("The gate code is changed every spring.")
    bank.delete(trashed.path)
    assert "5582" in page["content"] and waiting.reviews("proposal") and written.reviews("challenge")
    bank.delete("/documents/gate")
    assert "5582" not in page["content"]
    bank.settle()
    assert not tables_with("5582") and "spring" in page["content"]


def test_a_pinned_block_that_cited_an_erased_source_waits_for_a_curator(bank):
    bank.learn("The gate code is 5582.", document_id="gate")
    page = Model.page(bank, GATE)
    page.write("The gate code is 5582, I think.")
    page.write("The gate code is 5582, for sure.")
    bank.delete("/documents/gate")
    bank.settle()
    [flag] = page.reviews("flag")
    assert flag["text"] == page["content"] == "The gate code is 5582, for sure."
    settle_review(bank, flag, "accept")
    assert not tables_with("5582")


def test_a_page_is_as_private_as_what_it_cites(bank):
    bank.learn("The gate is opened at six.", tags=["user:a"])
    bank.learn("The gate code is QUINCE-41.", tags=["user:b"])
    assert "QUINCE" in Model.page(bank, GATE)["content"]
    for match in ("any", "any_strict"):
        scope = f"tags=user:a&tags_match={match}"
        assert not bank.get(f"/knowledge-base/tree?{scope}")["roots"]
        assert not bank.get(f"/knowledge-base/search?q=gate&{scope}")["results"]
    assert not bank.get("/mental-models?detail=full&tags=user:a")["items"]
    assert bank.get("/mental-models?tags=user:a&tags=user:b")["items"]
