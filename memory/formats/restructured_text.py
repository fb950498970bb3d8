"""Read reStructuredText as Markdown, by way of HTML."""

import subprocess
import sys

from banks.errors import TooLarge
from memory.formats import rst_html, web_pages


def as_markdown(text: str) -> str:
    if max(map(len, text.splitlines()), default=0) > rst_html.MAX_LINE_LENGTH:
        raise TooLarge(
            f"A line of reStructuredText may have at most {rst_html.MAX_LINE_LENGTH:,} characters."
        )
    reader = subprocess.run(
        [sys.executable, "-P", rst_html.__file__], input=text.encode(), capture_output=True
    )
    if reader.returncode < 0:
        raise TooLarge(f"Reading reStructuredText may take {rst_html.MAX_SECONDS} seconds. Split the file.")
    reader.check_returncode()
    return web_pages.as_markdown(reader.stdout.decode())
