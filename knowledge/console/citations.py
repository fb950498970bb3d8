"""Set each of a block's citations beside the list item that it bears out."""

import re

from django.utils.html import strip_tags
from django.utils.safestring import SafeString, mark_safe

from knowledge.templatetags.markdown import markdown
from memory.models import Memory
from memory.text.layout import Layout
from memory.text.terms import terms_of

Numbered = tuple[int, Memory]
# Rendered Markdown holds "<" only where a tag starts.
ITEM_END = re.compile(r"(?=</p>\n</li>|(?<!\n)</li>|(?<!</p>)\n<[uo]l[ >])")
STATED = 0.8  # the share of a fact's terms from which an item states it


def with_citations(text: str, citations: list[Numbered]) -> list[tuple[SafeString, list[Numbered]]]:
    """The block's HTML in pieces, each with the citations that follow it. The rest follow the last piece."""
    pieces = ITEM_END.split(markdown(text))
    items = [set(terms_of(strip_tags(each))) for each in pieces[:-1]]
    following: list[list[Numbered]] = [[] for _ in pieces]
    for citation in citations:
        following[_place(citation[1], items) if items else -1].append(citation)
    return list(zip(map(mark_safe, pieces), following, strict=True))


def _place(fact: Memory, items: list[set[str]]) -> int:
    if len(items) == 1:
        return 0
    layout = Layout.of(fact)
    terms = set(terms_of(layout.cells[-1] if layout.kind == "list" else layout.body))
    best = max(range(len(items)), key=lambda at: (len(terms & items[at]), -len(items[at])))
    return best if terms and len(terms & items[best]) >= STATED * len(terms) else -1
