"""Set users' plain text for reading. Its characters stay as they are."""

import re

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

register = template.Library()
# A Markdown heading, or a line end that only wraps a sentence.
HEADING_OR_WRAP = re.compile(r"(^#{1,6} .+$|(?<=[\w,])\n(?=[a-z]+[ ,.]))", re.MULTILINE)
MIN_MARKED_LENGTH = 3  # letters; shorter words of a search are everywhere


@register.filter
def passage(text: str) -> SafeString:
    """A source, with its headings in bold, and its wrapped lines left to flow."""
    pieces = _split_around(HEADING_OR_WRAP, text)
    return format_html_join("", "{}{}", ((plain, _as_html(match)) for plain, match in pieces))


@register.filter
def marked(text: str, search: str) -> SafeString:
    """Marks each word that begins as a word of the search does."""
    words = re.findall(rf"\w{{{MIN_MARKED_LENGTH},}}", search)
    if not words:
        return format_html("{}", text)
    pieces = _split_around(re.compile(rf"\b((?:{'|'.join(words)})\w*)", re.IGNORECASE), text)
    marks = ((plain, match and format_html("<mark>{}</mark>", match)) for plain, match in pieces)
    return format_html_join("", "{}{}", marks)


def _split_around(pattern: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    """Each match, after the text that leads up to it. The last match is empty."""
    pieces = [*pattern.split(text), ""]
    return list(zip(pieces[::2], pieces[1::2], strict=True))


def _as_html(text: str) -> str:
    shape = '<span class="wrap">{}</span>' if text == "\n" else "<strong>{}</strong>"
    return text and format_html(shape, text)
