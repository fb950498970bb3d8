"""A reader in the wiki, on a phone."""

import pytest
from playwright.sync_api import expect

from tests.browser.screens import LOOKS, press, sign
from tests.browser.test_curation import Wiki

FILLER = "\n\n".join(f"Rule {number} of the house is to be kept by everyone." for number in range(30))
WORDY = "It takes a good many words to say what this cell says"
TABLE = f"| A | B | C |\n| - | - | - |\n| {WORDY} | {WORDY} | {WORDY} |"


@pytest.fixture
def wiki(server, page):
    page.set_viewport_size(LOOKS["narrow"]["viewport"])
    return Wiki(server)


def test_a_hit_opens_at_its_passage_and_a_flag_leaves_the_reader_there(page, wiki):
    wiki.add_page("What are the rules?", content=f"{FILLER}\n\nThe kiln is fired on Mondays.\n\n{TABLE}")
    page.goto(f"{wiki.address}/wiki")
    page.get_by_label("Search pages").fill("kiln")
    page.locator("#hits a").first.click()
    block = page.locator(".block.found")
    expect(block).to_contain_text("The kiln is fired")
    expect(block).to_be_in_viewport()
    assert page.evaluate("CSS.highlights.get('found').size") == 1
    assert page.locator("td").first.bounding_box()["width"] > 150
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    block.get_by_label("Options for this block").click()
    block.get_by_label("What is wrong?").fill("It is Tuesdays.")
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    block.get_by_role("button", name="Flag as wrong").dblclick()
    expect(page.get_by_text("A curator will look at it.")).to_be_in_viewport()
    expect(page.locator(".block", has_text="Flagged")).to_be_in_viewport()
    assert len(sent) == 1


def test_all_suggestions_lead_to_the_wiki_and_a_long_source_can_be_closed(page, wiki):
    wiki.learn(f"# House rules\n\n{FILLER}\n\nThe **kiln** is fired on Mondays.", document_id="rules.md")
    page.goto(f"{wiki.address}/wiki/suggestions")
    press(page, "Create all")
    page.locator("#recent a").first.click()
    citation = page.locator(".cite").last
    citation.click()
    expect(page.locator("#passage mark").first).to_be_in_viewport()
    expect(page.get_by_label("Close the source")).to_be_in_viewport(ratio=1)
    assert citation.bounding_box()["y"] < page.locator("#passage").bounding_box()["y"]


def test_a_page_whose_name_was_taken_is_renamed_as_it_is_restored(page, wiki):
    wiki.add_page("What are the rules?")
    wiki.call("DELETE", f"knowledge-base/nodes/{wiki.call('GET', 'knowledge-base/tree')['roots'][0]['id']}")
    wiki.add_page("What are the new rules?")
    page.goto(f"{wiki.address}/wiki/trash")
    page.get_by_label("New name for Notes").fill("Old notes")
    press(page, "Rename and restore")
    expect(page.get_by_text("“Old notes” is back.")).to_be_visible()


def test_a_reader_sends_a_question_and_gets_the_curators_answer(reopened, page, wiki, browser, server):
    with browser.new_page(base_url=server.url) as curator:
        for address, name, button in (
            (server.setup_link, "ada", "Create admin"),
            ("/site/accounts", "rex", "Create account"),
        ):
            curator.goto(address)
            sign(curator, name, button)
        curator.goto(f"{wiki.address}/access")
        curator.get_by_label("Username").fill("rex")
        press(curator, "Add member")
        page.goto(f"{wiki.address}/wiki")
        sign(page, "rex", "Log in")

        def ask(question):
            page.get_by_role("link", name="Ask", exact=True).click()
            page.get_by_label("Question").fill(question)
            press(page, "Ask")
            return page.locator("#answer")

        for question in ("Where can I park my bike?", "Where do I park my bike?"):
            expect(ask(question)).to_contain_text("I don't know")
            press(page, "Send to the curators")
            expect(page.get_by_text("Your question is with the curators.")).to_be_visible()
        curator.goto(f"{wiki.address}/reviews")
        expect(curator.locator(".review")).to_contain_text("Asked 2 times")
        press(curator, "1 Start a mental model")
        expect(curator.get_by_text("Nothing is known about this yet")).to_be_visible()

        # With its revision taken away, the reader finds it as it is before the worker has written it.
        with server.database() as database:
            bank = "(SELECT id FROM banks_bank WHERE public_id = %s)"
            database.execute(
                f"UPDATE knowledge_mentalmodel SET revision_id = NULL WHERE bank_id = {bank}", [wiki.id]
            )
        page.goto(curator.url)
        expect(page.get_by_text("Writing…")).to_be_visible()
        curator.get_by_role("link", name="Edit").click()
        curator.get_by_label("Markdown").fill("In the shed.")
        press(curator, "Save")
        expect(page.locator(".prose")).to_contain_text("In the shed.")
        expect(ask("Where do I park my bike?")).to_contain_text("In the shed.")
