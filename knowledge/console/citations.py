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
MIN_SHARE_OF_TERMS = 0.8  # the share of a fact's terms from which an item states it


def with_citations(text: str, citations: list[Numbered]) -> list[tuple[SafeString, list[Numbered]]]:
    """Render a block as pieces of HTML, each with the citations that follow it. The rest go last."""
    pieces = ITEM_END.split(markdown(text))
    items = [set(terms_of(strip_tags(piece))) for piece in pieces[:-1]]
    following: list[list[Numbered]] = [[] for _ in pieces]
    for citation in citations:
        following[_item_stating(citation[1], items) if items else -1].append(citation)
    return list(zip(map(mark_safe, pieces), following, strict=True))


def _item_stating(fact: Memory, items: list[set[str]]) -> int:
    if len(items) == 1:
        return 0
    layout = Layout.of(fact)
    terms = set(terms_of(layout.cells[-1] if layout.kind == "list" else layout.body))
    best = max(range(len(items)), key=lambda at: (len(terms & items[at]), -len(items[at])))
    return best if terms and len(terms & items[best]) >= MIN_SHARE_OF_TERMS * len(terms) else -1
