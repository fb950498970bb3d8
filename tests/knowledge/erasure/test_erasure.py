import pytest

from hindsight_web.transfer.upgrading import upgrade
from knowledge.models import Citation, NameSource, Review
from tests.beliefs import tables_with
from tests.mental_models import HANDBOOK, Model, settle_review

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
    assert flag["text"] == "The gate code is 5582, for sure."
    assert "5582" not in str([shown(bank), bank.get(f"{page.path}/history")])
    settle_review(bank, flag, "accept")
    assert not tables_with("5582")


def shown(bank, *tags):
    """What searching, listing and asking give."""
    scope = "&".join(f"tags={tag}" for tag in tags)
    lists = ["/knowledge-base/tree?", "/knowledge-base/search?q=gate+case&", "/mental-models?detail=full&"]
    return [*(bank.get(each + scope) for each in lists), bank.post("/reflect", {"query": GATE, "tags": tags})]


def pin(page, word):
    page.bank.patch(f"{page.path}/blocks/{page.block(word)['id']}", {"pinned": True})


def test_a_block_that_is_kept_returns_to_its_place_and_to_the_history(bank):
    bank.learn("The gate code is 5582.", document_id="gate")
    page = Model.page(bank, GATE)
    page.write("Above.\n\nThe gate code is 5582, for sure.\n\nBelow.")
    [affected] = bank.get("/erasure/preview?document_id=gate")["pages"]
    assert affected["pinned_blocks"] == 1
    bank.delete("/documents/gate")
    page.write("First.\n\nAbove.\n\nBelow.")
    settle_review(bank, page.reviews("flag")[0], "reject")
    bank.settle()
    assert page["content"] == "First.\n\nAbove.\n\nThe gate code is 5582, for sure.\n\nBelow."
    assert "for sure" in bank.get(f"{page.path}/revisions/2")["content"] and not page.reviews("flag")


def test_a_block_stays_as_private_as_its_erased_source(bank):
    bank.learn("The gate code is QUINCE-41.", tags=["user:b"], document_id="gate")
    page = Model.page(bank, GATE)
    pin(page, "QUINCE")
    bank.delete("/documents/gate")
    bank.settle()
    assert "QUINCE" not in str([shown(bank, "user:a"), bank.get("/reviews?tags=user:a")])
    assert "QUINCE" in str(bank.get("/reviews?tags=user:b"))
    settle_review(bank, page.reviews("flag")[0], "reject")
    bank.patch(f"{page.path}/blocks/{page.block('QUINCE')['id']}", {"text": "Gate.\n\nIt is QUINCE-41."})
    bank.delete(f"{page.path}/blocks/{page.block('Gate.')['id']}")
    bank.settle()
    assert "QUINCE" not in str(shown(bank, "user:a")) and "QUINCE" in str(shown(bank, "user:b"))
    page.write("Ask at the desk.")
    assert "desk" in str(shown(bank, "user:a"))


def test_a_pinned_block_in_the_trash_is_erased_since_nobody_would_be_asked(bank):
    bank.learn("The gate code is 5582.", document_id="gate")
    page = Model.page(bank, GATE)
    pin(page, "5582")
    bank.delete(page.path)
    assert "knowledge_block" in tables_with("5582")
    bank.delete("/documents/gate")
    assert not tables_with("5582")


CASE = """# Ophelia Krantz disciplinary case

Ophelia Krantz works in payroll. She has a written warning. Her manager is Tom."""


@pytest.mark.parametrize(
    "text", [CASE, HANDBOOK.replace("Staff", "Krantz").replace("## Laptops", "## Ophelia")]
)
def test_the_names_of_suggested_pages_and_folders_are_private_and_go_with_their_source(bank, text):
    bank.learn(text, document_id="case", tags=["hr"])
    assert bank.post("/knowledge-base/suggestions/accept")["items"]
    assert "Krantz" not in str(shown(bank, "user:a"))  # before the pages are written, too
    bank.settle()
    assert "Krantz" in str(bank.get("/knowledge-base/tree"))
    assert {each["loses_name"] for each in bank.get("/erasure/preview?document_id=case")["pages"]} == {True}
    bank.delete("/documents/case")
    bank.settle()
    assert not tables_with("(krantz|ophelia)") and not bank.get("/mental-models")["items"]


def test_a_suggested_page_that_a_person_wrote_on_loses_only_its_name(bank):
    bank.learn(CASE, document_id="case")
    bank.post("/knowledge-base/suggestions/accept")
    bank.settle()
    page = Model(bank, bank.get("/mental-models")["items"][0]["id"])
    page.write(f"{page['content']}\n\nAppeals go to the board.")
    bank.delete("/documents/case")
    bank.settle()
    assert not tables_with("(krantz|ophelia)") and page["content"] == "Appeals go to the board."


def test_a_name_stays_while_another_source_says_it(bank):
    bank.learn(CASE, document_id="case")
    bank.post("/knowledge-base/suggestions/accept")
    bank.learn("The disciplinary case of Ophelia Krantz was reopened in May.", document_id="later")
    bank.delete("/documents/case")
    bank.settle()
    assert "Krantz" in str(bank.get("/knowledge-base/tree"))
    bank.delete("/documents/later")
    assert not tables_with("krantz")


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


def test_names_and_pinned_blocks_that_version_1_stored_get_the_same_care(bank):
    bank.learn(CASE, document_id="case")
    bank.post("/knowledge-base/suggestions/accept")
    bank.learn("The gate code is QUINCE-41.", tags=["user:b"], document_id="gate")
    page = Model.page(bank, GATE)
    pin(page, "QUINCE")
    Citation.objects.filter(block__revision__model__public_id=page.id).delete()
    bank.post("/reviews", {"mental_model_id": page.id, "block_id": page.block("QUINCE")["id"], "note": "x"})
    Review.objects.update(author="")
    NameSource.objects.all().delete()
    upgrade(bank.row, 1)
    assert "QUINCE" not in page["content"]
    settle_review(bank, page.reviews("flag")[0], "reject")
    assert "QUINCE" in page["content"] and "QUINCE" not in str(shown(bank, "user:a"))
    bank.delete("/documents/case")
    assert not tables_with("krantz")
