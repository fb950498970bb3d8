"""Show a fact's quote as its author's readers saw it: with its emphasis, list or table, and no Markdown."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Any

from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it.token import Token

from knowledge.console.markup import balanced, new_renderer, safe_html, without_local_links
from knowledge.passages.markup import clean_markdown
from memory.formats.front_matter import body_start
from memory.models import Memory
from memory.text.layout import Layout
from memory.text.rendering import table_row

register = template.Library()
RENDERER = new_renderer().disable(["lheading", "code"])  # in plain text, an underline or indent means neither
TAG = re.compile(r"(<[^>]*>)")
ROWS = re.compile(r"(?:^\|.*\|[ \t]*(?:\n|\Z))+", re.MULTILINE)
RULE_UNDER_HEADER = re.compile(r"^\|[ :|-]*-[ :|-]*$", re.MULTILINE)
WRAPPED_LINE = re.compile(r".{50,}[\w,]")
LABELLED_LINE = re.compile(r"\[|[^:]{1,40}:(?:\s|$)")  # "[10:02] Ida", "Ida: yes"
MAX_LENGTH = 600  # characters of a quote in a list


def _render_line_end(renderer: Any, tokens: Sequence[Token], position: int, *_: Any) -> str:
    """Keep the lines of a chat or a note, but let a wrapped sentence flow."""
    ended, following = tokens[position - 1].content, tokens[position + 1 : position + 6]
    opening = next((token.content for token in following if token.content), "")
    goes_on = opening[:1].islower() or (WRAPPED_LINE.fullmatch(ended) and not LABELLED_LINE.match(opening))
    return " " if goes_on or (following and following[0].type == "link_open") else "<br>"


RENDERER.add_render_rule("softbreak", _render_line_end)


@register.filter
def quotation(fact: Memory) -> SafeString:
    """A fact's quote alone."""
    text, layout = fact.quote, Layout.of(fact)
    is_cut = len(text) > MAX_LENGTH and layout.kind != "row"
    return _render(_standing_alone(f"{text[:MAX_LENGTH]}…" if is_cut else text, layout), layout)


@register.simple_tag
def marked_quote(fact: Memory, before: str = "", after: str = "") -> SafeString:
    """A fact's quote, marked, in the text around it. Where Markdown would hide it, all is shown as typed."""
    layout = Layout.of(fact)
    text = before + fact.quote + after if before or after else _standing_alone(fact.quote, layout)
    pieces = TAG.split(_render(text, layout))
    texts = [html.unescape(piece) for piece in pieces[::2]]
    expected = len(_letters(_shown(text[: text.index(fact.quote, len(before))], layout)))
    for quote in (_shown(balanced(fact.quote), Layout()), fact.quote):
        if span := _locate(quote.strip(), "".join(texts), expected):
            pieces[::2] = _mark(texts, *span)
            return mark_safe("".join(pieces))
    return format_html('<p class="typed">{}<mark>{}</mark>{}</p>', before, fact.quote, after)


def _standing_alone(quote: str, layout: Layout) -> str:
    """The quote with the marks that make it a row, a link or code, which its span may leave out."""
    quote = quote if layout.kind == "code" else balanced(quote)
    if layout.kind == "row" and "|" in quote:
        return "| " * (not quote.startswith("|")) + quote + " |" * (not quote.rstrip().endswith("|"))
    return f"~~~~\n{quote}\n~~~~" if layout.kind == "code" and not quote.startswith(("```", "~~~")) else quote


def _render(text: str, layout: Layout) -> SafeString:
    if front := body_start(text):
        text = "~~~~\n" + "\n".join(text[:front].splitlines()[1:-1]) + "\n~~~~" + text[front:]
    text = clean_markdown(text)
    text = ROWS.sub(lambda rows: _with_header(rows[0], layout.header), text)
    return safe_html(without_local_links(RENDERER.render(text)))


def _with_header(rows: str, header: list[str]) -> str:
    """Rows that were cut off from their table's header get it back."""
    if RULE_UNDER_HEADER.search(rows):
        return rows
    width = max(len(re.findall(r"(?<!\\)\|", row)) - 1 for row in rows.splitlines())
    return f"{table_row(header if len(header) == width else [''] * width)}\n|{' - |' * width}\n{rows}"


def _shown(text: str, layout: Layout) -> str:
    return html.unescape(TAG.sub("", _render(text, layout)))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _locate(quote: str, text: str, expected: int) -> tuple[int, int] | None:
    """Find a quote by its letters. Of twins, take the one with about `expected` letters before it."""
    wanted, places = _letters(quote), [place for place, letter in enumerate(text) if letter.isalnum()]
    starts = [found.start() for found in re.finditer(f"(?={wanted})", _letters(text))] if wanted else []
    if not starts:
        return None
    first = min(starts, key=lambda start: abs(start - expected))
    start, end = places[first], places[first + len(wanted) - 1] + 1
    opening, closing = quote[: quote.index(wanted[0])], quote[quote.rindex(wanted[-1]) + 1 :]
    return start - len(opening) * text.endswith(opening, 0, start), end + len(closing) * text.startswith(
        closing, end
    )


def _mark(texts: list[str], start: int, end: int) -> Iterator[str]:
    """Escape the texts, and mark a span of them, which may run from one into the next."""
    for text in texts:
        left, right = max(start, 0), max(end, 0)
        parts = (text[:left], text[left:right], text[right:])
        is_marked = parts[1].strip("\n")  # line ends alone stand between rows, where a mark may not
        yield format_html("{}<mark>{}</mark>{}" if is_marked else "{}{}{}", *parts)
        start, end = start - len(text), end - len(text)
