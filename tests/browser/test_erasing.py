"""The screen that asks before an erasure."""

from playwright.sync_api import expect

from tests.browser.test_curation import Wiki

SECRET = "The gate code is 5582."


def test_it_warns_of_a_pinned_block_and_erases_the_copies_that_stay_ticked(page, server):
    wiki = Wiki(server)
    for name in ("gate", "notes", "minutes"):
        wiki.learn(SECRET, document_id=name)
    wiki.add_page("What is the gate code?")
    wiki.call("PATCH", wiki.model, {"content": "The gate code is 5582, for sure."})
    page.goto(f"{wiki.address}/documents")
    page.get_by_role("link", name="gate").click()
    page.get_by_role("link", name="Delete…").click()
    expect(page.locator("main")).to_contain_text("1 pinned block would be hidden")
    expect(page.get_by_label("notes")).to_be_checked()
    page.get_by_label("minutes").uncheck()
    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_text("The document is erased")).to_be_visible()
    texts = [wiki.call("GET", f"documents/{name}")["original_text"] for name in ("notes", "minutes")]
    assert texts == ["█" * len(SECRET), SECRET]
