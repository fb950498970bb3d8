"""What is kept off a page is the curator's choice, can be seen, and can be let back."""

import pytest

from tests.mental_models import CAPTAIN, ROLLBACK, TUESDAY, Model


@pytest.fixture
def page(bank):
    bank.learn(TUESDAY)
    page = Model.page(bank)
    bank.learn(CAPTAIN, ROLLBACK)
    assert "captain" in page["content"]
    return page


def kept_off(page):
    return {each["text"]: each for each in page.bank.get(f"{page.path}/exclusions")["items"]}


def test_later_facts_come_back_with_the_refresh_after_a_restore(bank, page):
    restored = bank.post(f"{page.path}/revisions/1/restore")
    assert "captain" not in restored["content"] and restored["is_stale"] and not kept_off(page)
    page.refresh()
    assert "captain" in page["content"] and "rolled back" in page["content"] and not page["is_stale"]


def test_a_later_fact_that_the_restored_text_contradicts_challenges_it(bank):
    bank.learn("The depot is in York.", document_id="depot")
    page = Model.page(bank, "Where is the depot?")
    bank.learn("The depot is now in Leeds.", document_id="depot")
    bank.post(f"{page.path}/revisions/1/restore")
    page.refresh()
    [challenge] = page.reviews("challenge")
    assert "York" in page["content"] and "Leeds" in challenge["suggested_text"]


def test_later_facts_that_a_curator_keeps_off_are_listed_and_let_back(bank, page):
    assert not bank.post(f"{page.path}/revisions/1/restore", {"later_facts": "exclude"})["is_stale"]
    page.refresh(mode="full")
    listed = kept_off(page)
    assert listed.keys() == {CAPTAIN, ROLLBACK} and "captain" not in page["content"]
    bank.assert_quotes(listed[CAPTAIN]["evidence"])
    one = f"{page.path}/exclusions/{listed[CAPTAIN]['id']}"
    bank.delete(one)
    bank.settle()
    assert "captain" in page["content"] and "rolled back" not in page["content"]
    assert bank.send("DELETE", one).status_code == 404
    bank.delete(f"{page.path}/exclusions")
    bank.settle()
    assert "rolled back" in page["content"] and not kept_off(page)


def test_a_statement_is_let_back_after_its_source_got_a_new_title(bank):
    bank.learn(TUESDAY)
    bank.learn(f"# Billing deploys\n\n{CAPTAIN}", document_id="runbook")
    page = Model.page(bank)
    bank.delete(f"{page.path}/blocks/{page.block('captain')['id']}")
    bank.learn(f"# Deploying billing\n\n{CAPTAIN}", document_id="runbook")
    bank.delete(f"{page.path}/exclusions/{kept_off(page)[f'Deploying billing: {CAPTAIN}']['id']}")
    bank.settle()
    assert "captain" in page["content"]
