"""A pinned block whose source was erased, and each way in which a curator deals with it."""

import pytest

from tests.beliefs import tables_with
from tests.mental_models import Model, settle_review

EDITED = "The gate code is 5582,\nfor sure."


@pytest.fixture
def page(bank):
    bank.learn("The gate code is 5582.", document_id="gate")
    page = Model.page(bank, "What is the gate code?")
    page.write("The gate code is 5582, I think.")
    page.write(EDITED)
    bank.delete("/documents/gate")
    bank.settle()
    assert tables_with("5582")
    return page


@pytest.mark.parametrize("text", [EDITED, EDITED.replace("\n", "\r\n") + "\r\n", ""])
def test_accepting_with_no_new_text_erases_the_block(bank, page, text):
    settle_review(bank, page.reviews("flag")[0], "accept", text=text)
    assert not page["blocks"] and not tables_with("5582")


def test_rewriting_it_takes_the_old_wording_out_of_the_history(bank, page):
    settle_review(bank, page.reviews("flag")[0], "accept", text="Ask Ines for the gate code.")
    assert page["content"] == "Ask Ines for the gate code." and not tables_with("5582")
