import re
from collections.abc import Sequence, Sized
from typing import Any

import nh3
from django import template
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token

register = template.Library()
# No images: a remote one would tell its host who reads the page.
RENDERER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")
ATTRIBUTES = {"*": set(), "a": {"href"}, "ol": {"start"}}  # none of which can hold a "<"
MARK = re.compile(r"\[([1-9][0-9]{0,2})\]")


def _render_text(
    renderer: Any, tokens: Sequence[Token], position: int, options: Any, env: dict[str, int]
) -> str:
    def link(mark: re.Match[str]) -> str:
        return f'<a href="#source-{mark[1]}">{mark[1]}</a>' if int(mark[1]) <= env["sources"] else mark[0]

    return MARK.sub(link, escapeHtml(tokens[position].content))


RENDERER.add_render_rule("text", _render_text)


@register.filter
def markdown(text: str, sources: Sized = ()) -> SafeString:
    """Render Markdown as safe HTML. Given an answer's sources, its marks such as [1] link to them."""
    return mark_safe(nh3.clean(RENDERER.render(text, {"sources": len(sources)}), attributes=ATTRIBUTES))
