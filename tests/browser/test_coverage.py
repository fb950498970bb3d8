"""A curator sees what no page covers, and makes a page of it."""

import re
import uuid

from playwright.sync_api import expect

from tests.mental_models import HANDBOOK


def test_a_curator_makes_pages_of_what_no_page_covers(page, server):
    def reopen():
        server.settle(bank)
        page.goto(f"/banks/{bank}/documents")
        page.get_by_role("link", name="Staff handbook").click()

    bank = f"cover-{uuid.uuid4().hex[:8]}"
    content = f"---\nlayout: wide\nowner: Noor\n---\n\n{HANDBOOK}"
    content = content.replace("## Annual", "These rules apply to all staff.\n\n## Annual")
    server.call("POST", f"{bank}/memories", {"items": [{"content": content, "document_id": "staff.md"}]})
    panel, uncovered = page.get_by_label("In the wiki"), page.locator(".source .uncovered")
    reopen()
    expect(panel).to_contain_text("Pages cover 0%")
    expect(uncovered.filter(has_text="MacBook")).to_have_count(1)

    panel.get_by_text("Or of one section").click()
    panel.get_by_role("button", name="Make a page of Laptops").click()
    expect(page.locator("main")).to_contain_text("Every employee gets a MacBook.")
    expect(page.locator("main")).not_to_contain_text("25 days")
    reopen()
    expect(panel).to_contain_text(re.compile(r"Pages cover [1-9]\d%"))
    expect(uncovered.filter(has_text="25 days")).to_have_count(1)
    expect(uncovered.filter(has_text="MacBook")).to_have_count(0)

    panel.get_by_role("button", name="Make a page of the rest").click()
    expect(page.locator("main")).to_contain_text("25 days")
    expect(page.locator("main")).not_to_contain_text("MacBook")
    reopen()
    expect(panel).to_contain_text("Pages cover 100%")
    expect(uncovered).to_have_count(0)
    page.goto(f"/banks/{bank}/documents")
    expect(page.get_by_text("Pages cover 100% of what these documents say")).to_be_visible()
    expect(page.get_by_role("row", name="Staff handbook")).to_contain_text("100%")
