import re
from collections.abc import Sequence, Sized
from typing import Any

from django import template
from django.utils.safestring import SafeString
from markdown_it.common.utils import escapeHtml
from markdown_it.token import Token

from knowledge.console.markup import new_renderer, safe_html

register = template.Library()
RENDERER = new_renderer()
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
    return safe_html(RENDERER.render(text, {"sources": len(sources)}))
