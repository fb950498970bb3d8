import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server import PATIENCE

expect.set_options(timeout=PATIENCE * 200)


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium where there is one, else Playwright's own."""
    installed = shutil.which("chromium") or shutil.which("google-chrome")
    if not installed:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed)


@pytest.fixture
def page(browser, server):
    errors = []
    with browser.new_context(base_url=server.url) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        yield page
    assert not errors
