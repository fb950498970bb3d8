"""Walk every screen of the sample bank. Run as a module with FOLDER [NAME...], it saves screenshots."""

import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.server import Server

BANK = "/banks/sample"
LOOKS = {
    "light": {"viewport": {"width": 1360, "height": 820}},
    "dark": {"viewport": {"width": 1360, "height": 820}, "color_scheme": "dark"},
    "narrow": {"viewport": {"width": 390, "height": 820}},
}
BY_ADDRESS = {
    "overview": "/",
    "wiki": "/wiki",
    "search": "/wiki?q=battery",
    "new-page": "/wiki/new-page",
    "models": "/wiki/models",
    "suggestions": "/wiki/suggestions",
    "trash": "/wiki/trash",
    "reviews": "/reviews",
    "documents": "/documents",
    "memories": "/memories",
    "timeline": "/memories?view=timeline",
    "entities": "/entities",
    "recall": "/recall?query=Where+is+the+battery+supplier+based%3F",
    "operations": "/operations",
    "settings": "/settings",
    "directives": "/settings/directives",
    "extraction": "/settings/extraction",
    "transfer": "/settings/transfer",
    "members": "/access",
    "audit": "/access/audit",
}


@contextmanager
def chromium():
    """The system's Chromium where there is one, else Playwright's own."""
    installed = shutil.which("chromium") or shutil.which("google-chrome")
    if not installed:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed)


def create_sample(page, server):
    page.goto("/")
    page.get_by_role("button", name="Create the sample bank").click()
    page.wait_for_url(f"{BANK}/")
    server.settle("sample")


def follow(page, name):
    page.locator("main").get_by_role("link", name=name).first.click()


def open_page(page, name):
    page.goto(f"{BANK}/wiki")
    page.locator(".tree").get_by_role("link", name=name, exact=True).click()


def screens(page):
    """Brings the page to each screen in turn, and yields its name."""
    page.goto("/")
    yield "home"
    for name, address in BY_ADDRESS.items():
        page.goto(BANK + address)
        yield name
    open_page(page, "Warranty")
    page.locator(".cite").first.click()
    page.locator("#passage mark").wait_for()
    yield "page"
    page.get_by_role("link", name="Open the whole document").click()
    yield "document"
    follow(page, "Delete…")
    yield "erase"
    open_page(page, "Opening hours")
    yield "pinned"
    follow(page, "Edit")
    yield "edit"
    for name in ("history", "wordings", "settings"):
        page.goto(f"{page.url.rpartition('/')[0]}/{name}")
        yield f"page-{name}"
    page.goto(f"{BANK}/memories?type=observation&q=Rotterdam")
    follow(page, "Rotterdam")
    yield "memory"
    page.goto(f"{BANK}/entities")
    follow(page, "Tomas Okafor")
    yield "entity"
    for name, address in (("ask", "/wiki/ask"), ("reflect", "/reflect")):
        page.goto(BANK + address)
        page.get_by_label("Question").fill("Who supplies the batteries?")
        page.keyboard.press("Enter")
        page.locator("#answer").wait_for()
        yield name


def save_screenshots(browser, url, folder, wanted):
    """`wanted` are names such as page-light; with none, all are saved."""
    for look, options in LOOKS.items():
        page = browser.new_page(base_url=url, **options)
        for name in screens(page):
            if not wanted or f"{name}-{look}" in wanted:
                page.wait_for_load_state("networkidle")
                page.screenshot(path=folder / f"{name}-{look}.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch)) as server, chromium() as browser:
        create_sample(browser.new_page(base_url=server.url), server)
        save_screenshots(browser, server.url, Path(sys.argv[1]), sys.argv[2:])
