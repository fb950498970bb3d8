"""Set each of a block's citations after the sentence, item or row that it bears out."""

import re
from collections import defaultdict
from html import unescape
from itertools import pairwise

from django.utils.html import strip_tags
from django.utils.safestring import SafeString, mark_safe

from knowledge.console.markup import balanced
from knowledge.passages.markup import clean_markdown
from knowledge.templatetags.markdown import markdown
from memory.models import Memory
from memory.text.layout import Layout
from memory.text.terms import terms_of

Numbered = tuple[int, Memory]
# Rendered Markdown holds "<" only where a tag starts.
ITEM_END = re.compile(r"(?=</p>\n</li>|(?<!\n)</li>|(?<!</p>)\n<[uo]l[ >])")
WORD = re.compile(r"<pre>.*?</pre>|<[^>]*>|&\w+;|(\w+)", re.DOTALL)
REST_OF_LINK = re.compile(r"(?:(?!<a[ >]|</?(?:p|li|td|th)>).)*?</a>", re.DOTALL)
CLOSING_MARKS = re.compile(r"(?:</(?:a|code|em|s|strong)>|&\w+;|[^\w\s<])*")
MIN_SHARE_OF_TERMS = 0.8  # the share of a fact's terms from which an item states it
LAST_WORDS = 4


def with_citations(text: str, citations: list[Numbered]) -> list[tuple[SafeString, list[Numbered]]]:
    """Render a block as pieces of HTML, each with the citations that follow it. The rest go last."""
    html = str(markdown(text))
    words = [word for word in WORD.finditer(html) if word[1]]
    item_ends = [end.start() for end in ITEM_END.finditer(html)]
    following, done = defaultdict(list), 0
    for citation in citations:
        if last := _last_word(citation[1], [word[1] for word in words], done):
            done = last
        place = _after(html, words[last - 1].end()) if last else _item_stating(citation[1], html, item_ends)
        following[place].append(citation)
    edges = [0, *sorted({*following, len(html)})]
    return [(mark_safe(html[start:end]), following[end]) for start, end in pairwise(edges)]


def _last_word(fact: Memory, words: list[str], done: int) -> int:
    """How many of a block's words come up to the end of a fact's quote; 0 if the block has other words."""
    own = re.findall(r"\w+", unescape(strip_tags(markdown(clean_markdown(balanced(fact.quote))))))
    for wanted in (own, own[-LAST_WORDS:]) if own else ():
        ends = [end for end in range(len(wanted), len(words) + 1) if words[end - 1] == wanted[-1]]
        if ends := [end for end in ends if words[end - len(wanted) : end] == wanted]:
            return next((end for end in ends if end > done), ends[-1])
    return 0


def _after(html: str, place: int) -> int:
    """The first place after a word that is outside its link and behind its punctuation."""
    for pattern in (REST_OF_LINK, CLOSING_MARKS):
        place = rest.end() if (rest := pattern.match(html, place)) else place
    return place


def _item_stating(fact: Memory, html: str, ends: list[int]) -> int:
    """Where a fact is reworded: the end of the list item that has its terms, or else of the block."""
    items = [set(terms_of(strip_tags(html[start:end]))) for start, end in pairwise([0, *ends])]
    layout = Layout.of(fact)
    terms = set(terms_of(layout.cells[-1] if layout.kind == "list" else layout.body))
    best = max(range(len(items)), key=lambda at: (len(terms & items[at]), -len(items[at])), default=None)
    if best is None or (
        len(items) > 1 and len(terms & items[best]) < MIN_SHARE_OF_TERMS * max(len(terms), 1)
    ):
        return len(html)
    return ends[best]
