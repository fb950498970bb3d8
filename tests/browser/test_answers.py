from playwright.sync_api import expect

from tests.browser.screens import press, sign

HANDBOOK = """# Staff handbook

## Bicycles

The firm pays up to £400 towards a bicycle. If you leave within a year, you repay half of it.

## Workshop

Noor Haddad runs the workshop. It is closed on Mondays.

## Parking

Visitors park in bay 14. Staff park behind the depot, and need a permit from reception.
"""
ON_PAGES = {
    "How much does the firm pay towards a bicycle?": "If you leave within a year, you repay half of it.",
    "Who runs the workshop?": "Noor Haddad runs the workshop.",
    "Where do visitors park?": "Visitors park in bay 14.",
    "On which day does billing go out?": "Billing is deployed every Tuesday.",
}
ON_NO_PAGE = "What is the code of the cellar's padlock?"


def answers(page):
    found = {}
    for question in (*ON_PAGES, ON_NO_PAGE):
        page.goto("/banks/firm/wiki/ask")
        page.get_by_label("Question").first.fill(question)
        page.keyboard.press("Enter")
        expect(page.locator("#answer .prose")).to_be_visible()
        found[question] = page.locator("#answer .prose").inner_text()
    return found


def test_a_reader_gets_a_curators_answer_wherever_a_page_holds_it(reopened, page, server):
    server.call("POST", "firm/memories", {"items": [{"content": HANDBOOK, "document_id": "handbook.md"}]})
    server.settle("firm")
    server.call("POST", "firm/knowledge-base/suggestions/accept", {})
    notes = ("Billing is deployed every Tuesday.", "The code of the cellar's padlock is 4471.")
    server.call("POST", "firm/memories", {"items": [{"content": note} for note in notes]})
    deploys = {"name": "Deploys", "source_query": "When is billing deployed?"}
    server.call("POST", "firm/knowledge-base/pages", deploys)
    server.settle("firm")
    curators = answers(page)

    page.goto(server.setup_link)
    sign(page, "ada", "Create admin")
    page.goto("/site/accounts")
    sign(page, "rex", "Create account")
    page.goto("/banks/firm/access")
    page.get_by_label("Username").fill("rex")
    press(page, "Add member")
    page.context.clear_cookies()
    page.goto("/banks/firm/")
    sign(page, "rex", "Log in")
    page.wait_for_url("/banks/firm/wiki")
    readers = answers(page)

    for question, words in ON_PAGES.items():
        assert words in readers[question] and readers[question] == curators[question]
    assert "4471" in curators[ON_NO_PAGE] and readers[ON_NO_PAGE].startswith("I don't know")
