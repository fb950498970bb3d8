"""What a curator does in the console stands."""

import uuid

import pytest
from playwright.sync_api import expect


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
