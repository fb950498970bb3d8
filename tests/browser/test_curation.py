"""What a curator does in the console stands."""

import uuid

import pytest
from playwright.sync_api import expect

from tests.mental_models import CAPTAIN, QUESTION, TUESDAY
from tests.server import wait_for


class Wiki:
    """A bank of its own on the shared server, with one page."""

    def __init__(self, server):
        self.server, self.id = server, f"wiki-{uuid.uuid4().hex[:8]}"
        self.address = f"/banks/{self.id}"
        server.call("PUT", self.id, {})

    def call(self, method, path, body=None):
        reply = self.server.call(method, f"{self.id}/{path}", body)
        self.server.settle(self.id)
        return reply

    def learn(self, text, **fields):
        self.call("POST", "memories", {"items": [{"content": text, **fields}]})

    def add_page(self, question, **fields):
        created = self.call(
            "POST", "knowledge-base/pages", {"name": "Notes", "source_query": question, **fields}
        )
        self.model = f"mental-models/{created['mental_model_id']}"
        self.page = f"{self.address}/wiki/models/{created['mental_model_id']}"


@pytest.fixture
def wiki(server):
    return Wiki(server)


def test_accepting_the_review_of_an_erased_source_erases_the_block(page, wiki):
    wiki.learn("The gate code is 5582.", document_id="gate")
    wiki.add_page("What is the gate code?")
    wiki.call("PATCH", wiki.model, {"content": "The gate code is 5582,\nfor sure."})
    wiki.call("DELETE", "documents/gate")
    page.goto(f"{wiki.address}/reviews")
    expect(page.locator(".review")).to_contain_text("was erased")
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_text("The change is made.")).to_be_visible()
    for address in (wiki.page, f"{wiki.page}/history"):
        page.goto(address)
        expect(page.locator("main")).to_contain_text("Notes")
        expect(page.locator("main")).not_to_contain_text("5582")


def test_an_answer_that_is_typed_in_stays_word_for_word(page, wiki):
    page.goto(f"{wiki.address}/wiki/new-model")
    page.get_by_label("Name").fill("Deploys")
    page.get_by_label("Question").fill(QUESTION)
    page.get_by_label("Answer").fill("Ask Ines.\n\nShe knows.")
    page.get_by_role("button", name="Create mental model").click()
    expect(page.locator(".pinned")).to_contain_text(["Ask Ines.", "She knows."])
    wiki.learn(TUESDAY)
    assert (
        wiki.call("GET", f"mental-models/{page.url.rpartition('/')[2]}")["content"]
        == "Ask Ines.\n\nShe knows."
    )
    page.goto(f"{wiki.address}/reviews")
    expect(page.locator(".review ins")).to_contain_text("every Tuesday")


def test_saving_settings_leaves_what_was_changed_meanwhile(page, wiki):
    wiki.add_page(QUESTION)
    page.goto(f"{wiki.page}/settings")
    wiki.call("PATCH", wiki.model, {"tags": ["team:billing"], "trigger": {"mode": "full"}})
    page.get_by_label("Name").fill("Deploys")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="Deploys", exact=True)).to_be_visible()
    model = wiki.call("GET", wiki.model)
    assert (model["tags"], model["trigger"]["mode"]) == (["team:billing"], "full")


def test_a_restore_can_keep_later_facts_off_and_they_can_be_let_back(page, wiki):
    wiki.learn(TUESDAY)
    wiki.add_page(QUESTION)
    wiki.learn(CAPTAIN)
    page.goto(f"{wiki.page}/history")
    page.get_by_role("button", name="Restore, and keep later facts off").click()
    expect(page.get_by_text("Later facts stay off")).to_be_visible()
    page.goto(wiki.page)
    expect(page.locator(".prose")).not_to_contain_text("captain")
    page.get_by_role("link", name="1 kept off").click()
    page.get_by_role("listitem").filter(has_text=CAPTAIN).get_by_role("button", name="Let back").click()
    expect(page.get_by_text("Nothing is kept off")).to_be_visible()
    page.goto(wiki.page)
    expect(page.locator(".prose")).to_contain_text("captain")


def test_two_tabs_keep_their_own_drafts_and_a_curator_joins_them(page, wiki):
    wiki.add_page(QUESTION, content="Deploys stop in August.")
    texts = {page: "Deploys stop in July.", page.context.new_page(): "Most deploys stop in August."}
    for tab, text in texts.items():
        tab.goto(f"{wiki.page}/edit")
        expect(tab.get_by_label("Markdown")).to_have_value("Deploys stop in August.")
        tab.get_by_label("Markdown").fill(text)
    for tab, text in texts.items():
        tab.reload()
        expect(tab.get_by_label("Markdown")).to_have_value(text)
    for tab in texts:
        with tab.expect_navigation():
            tab.get_by_role("button", name="Save").click()
    expect(tab.get_by_label("Proposed text")).to_have_value("Most deploys stop in August.")
    tab.get_by_label("Proposed text").fill("Most deploys stop in July.")
    tab.get_by_role("button", name="Accept").click()
    expect(tab.get_by_text("The change is made.")).to_be_visible()
    assert wiki.call("GET", wiki.model)["content"] == "Most deploys stop in July."
    assert tab.evaluate("localStorage.length") == 0


def test_a_new_tab_takes_up_the_draft_of_a_closed_one_and_can_discard_it(page, wiki):
    wiki.add_page(QUESTION, content="Ask Ines.")
    page.goto(wiki.page)
    with page.context.new_page() as closed:
        closed.goto(f"{wiki.page}/edit")
        closed.get_by_label("Markdown").fill("Ask Omar.")
    wait_for(lambda: page.evaluate("localStorage.length"))
    page.get_by_role("link", name="Edit").click()
    expect(page.get_by_label("Markdown")).to_have_value("Ask Omar.")
    with page.expect_navigation():
        page.get_by_role("button", name="Discard it").click()
    expect(page.get_by_label("Markdown")).to_have_value("Ask Ines.")
    assert page.evaluate("localStorage.length") == 0


def test_a_challenge_that_is_accepted_in_an_old_tab_does_not_undo_another(page, wiki):
    wiki.add_page("Where is the depot?", content="The depot is in York. The depot opens at 6:00.")
    wiki.learn("The depot is now in Leeds. The depot now opens at 7:00.")
    tabs = [page, page.context.new_page()]
    for tab in tabs:
        tab.goto(f"{wiki.address}/reviews")
    for position, tab in enumerate(tabs):
        tab.get_by_role("button", name="Accept").nth(position).click()
        expect(tab.get_by_text("The change is made.")).to_be_visible()
    assert (
        wiki.call("GET", wiki.model)["content"] == "The depot is now in Leeds. The depot now opens at 7:00."
    )
