from playwright.sync_api import expect

RUNBOOK = b"# Billing deploys\n\nBilling is deployed every <time>Tuesday</time>.\n"


def test_a_newcomer_gets_from_a_file_to_a_cited_page(page, server):
    page.goto("/")
    page.get_by_label("Name").fill("Acme <i>Ltd</i>")
    page.get_by_role("button", name="Create bank").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Acme <i>Ltd</i>")

    page.get_by_role("link", name="Add documents").click()
    files = [("runbook.md", RUNBOOK), ("empty.txt", b"")]
    page.get_by_label("Drop files").set_input_files(
        [{"name": n, "mimeType": "text/plain", "buffer": b} for n, b in files]
    )
    expect(page.get_by_text("empty.txt: The file is empty.")).to_be_visible()
    expect(page.get_by_role("row", name="Billing deploys").locator(".number").first).to_have_text("1")
    page.get_by_role("textbox", name="Text").fill("Bob keeps bees on the roof.")
    page.get_by_role("button", name="Retain").click()
    expect(page.get_by_role("row", name="Bob keeps").locator(".number").first).to_have_text("1")

    page.get_by_role("link", name="Playground").click()
    page.get_by_label("Query").fill("Who has hives?")
    page.keyboard.press("Enter")
    expect(page.locator("#results li").first).to_contain_text("Bob keeps bees")

    page.get_by_role("link", name="Wiki").click()
    page.get_by_role("link", name="New folder").click()
    page.get_by_label("Name").fill("Operations")
    page.get_by_role("button", name="Create folder").click()
    page.get_by_role("link", name="New page").click()
    page.get_by_label("Name").fill("Deploys")
    page.get_by_label("Question").fill("How is billing deployed?")
    page.get_by_label("Folder", exact=True).select_option(label="Operations")
    page.get_by_role("button", name="Create page").click()
    expect(page.locator(".prose")).to_contain_text("every <time>Tuesday</time>")
    expect(page.locator(".tree details")).to_contain_text("Deploys")

    later = {"content": "Billing deploys need the approval of the release captain."}
    server.call("POST", "acme-iltdi/memories", {"items": [later]})
    expect(page.locator(".prose")).to_contain_text("release captain")
    expect(page.locator(".activity")).to_have_text("Up to date")

    page.locator(".block", has_text="Tuesday").locator(".cite").click()
    expect(page.locator("#passage mark")).to_have_text("Billing is deployed every <time>Tuesday</time>.")
    page.get_by_role("link", name="Open the whole document").click()
    expect(page.locator("mark#quote")).to_contain_text("Tuesday")
