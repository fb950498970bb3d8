"""Render users' Markdown as safe HTML, the same way on every screen."""

import re

import nh3
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

# None of these can hold a "<".
ATTRIBUTES = {"*": set(), "a": {"href"}, "ol": {"start"}, "table": {"tabindex"}, "td": {"class"}}
WORDY_CELL_LENGTH = 24  # characters; a longer cell needs room for several words on a line
TICK_BOXES = {"[ ] ": "☐ ", "[x] ": "☑ ", "[X] ": "☑ "}


def new_renderer() -> MarkdownIt:
    # No images: a remote one would tell its host who reads the page.
    renderer = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
    renderer.core.ruler.push("scrolling_tables", _let_tables_scroll)
    renderer.core.ruler.push("tick_boxes", _show_tick_boxes)
    return renderer


def safe_html(html: str) -> SafeString:
    return mark_safe(nh3.clean(html, attributes=ATTRIBUTES))


def without_local_links(html: str) -> str:
    """Leave only the words of a link between an author's files. It leads somewhere only on a page."""
    return re.sub(r'<a href="(?!https?:|mailto:)[^>]*>', "<a>", html)


def balanced(quote: str) -> str:
    """A quote with the other half of a link or of bold type that it starts or ends within."""
    if re.match(r"[^\[]*\]\(", quote):
        quote = f"[{quote}"
    if quote.count("**") % 2:
        return f"**{quote}" if re.match(r"[^*]*[^\s*(\[]\*\*", quote) else f"{quote}**"
    return quote


def _show_tick_boxes(state: StateCore) -> None:
    for item, inline in zip(state.tokens, state.tokens[2:], strict=False):
        if item.type == "list_item_open" and inline.children:
            first = inline.children[0]
            if first.type == "text" and (box := TICK_BOXES.get(first.content[:4])):
                first.content = box + first.content[4:]


def _let_tables_scroll(state: StateCore) -> None:
    for token, following in zip(state.tokens, state.tokens[1:], strict=False):
        if token.type == "table_open":
            token.attrSet("tabindex", 0)
        elif token.type == "td_open" and len(following.content) > WORDY_CELL_LENGTH:
            token.attrSet("class", "wordy")
