"""Show what changed between two Markdown texts, in the text as it is read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString
from markdown_it.tree import SyntaxTreeNode

from banks.templatetags.diffs import MOST_WORDS
from knowledge.console.markup import new_renderer, safe_html, without_local_links

register = template.Library()
PARSER = new_renderer()
UNCHANGED_SHOWN = 1  # blocks on each side of a change
MIN_SHARED_WORDS = 0.4  # the share from which one element is an edit of another, and not its replacement
PARTNERS_TRIED = 20
ALWAYS_PAIRED = {"table", "thead", "tbody", "ul", "ol", "td", "th"}
Wrappers = tuple[tuple[str, str], ...]  # the name and attributes of each tag around a word
Word = tuple[str, Wrappers]


@dataclass(frozen=True)
class Element:
    """A block, list item, row or cell. It holds either words or other elements."""

    tag: str  # none for the bare text of an item or a cell
    attributes: str
    words: tuple[Word, ...] = ()
    children: tuple["Element", ...] = ()

    @cached_property
    def vocabulary(self) -> set[str]:
        return {word.strip() for word, _ in self.words}.union(*(child.vocabulary for child in self.children))

    def around(self, html: str) -> str:
        return f"<{self.tag}{self.attributes}>{html}</{self.tag}>" if self.tag else html


@register.simple_tag
def markdown_diff(before: str, after: str) -> SafeString:
    """The blocks that changed, and their neighbours, with what was removed and added marked."""
    old, new = (_elements(SyntaxTreeNode(PARSER.parse(text))) for text in (before, after))
    groups = SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(UNCHANGED_SHOWN)
    hunks = ["".join(_compare(old[a:b], new[c:d]) for _, a, b, c, d in group) for group in groups]
    return safe_html(without_local_links("<hr>".join(hunks)) or "<p>It reads the same.</p>")


def _elements(parent: SyntaxTreeNode) -> tuple[Element, ...]:
    return tuple(map(_element, parent.children))


def _element(node: SyntaxTreeNode) -> Element:
    if node.type in ("fence", "code_block"):
        return Element("pre", "", _split(node.content, ()))
    if node.type == "inline":
        return Element("", "", tuple(_words(node, ())))
    return Element("" if node.hidden else node.tag, _attributes(node), children=_elements(node))


def _attributes(node: SyntaxTreeNode) -> str:
    return "".join(f' {name}="{escape(value)}"' for name, value in node.attrs.items())


def _words(parent: SyntaxTreeNode, wrappers: Wrappers) -> Iterator[Word]:
    for node in parent.children:
        if node.children:
            yield from _words(node, (*wrappers, (node.tag, _attributes(node))))
        elif node.type == "code_inline":
            yield from _split(node.content, (*wrappers, ("code", "")))
        else:
            yield from _split(" " if node.type.endswith("break") else node.content, wrappers)


def _split(text: str, wrappers: Wrappers) -> tuple[Word, ...]:
    return tuple((word, wrappers) for word in re.findall(r"\S+ ?|\s", text))


def _compare(old: tuple[Element, ...], new: tuple[Element, ...]) -> str:
    """Set out a run of elements that took another's place. Those that are alike are compared in detail."""
    html, done = [], 0
    for element in new:
        tried = range(done, min(done + PARTNERS_TRIED, len(old)))
        partner = next((place for place in tried if _is_edit_of(old[place], element)), None)
        if partner is not None:
            html += [*(_whole(gone, "del") for gone in old[done:partner]), _edit(old[partner], element)]
            done = partner + 1
        else:
            html.append(_whole(element, "ins"))
    removed = [_whole(gone, "del") for gone in old[done:]]
    return "".join(html + removed if done else removed + html)


def _is_edit_of(old: Element, new: Element) -> bool:
    if old.tag != new.tag or bool(old.words) != bool(new.words):
        return False
    shared, fewest = old.vocabulary & new.vocabulary, min(len(old.vocabulary), len(new.vocabulary))
    return bool(new.words) or new.tag in ALWAYS_PAIRED or len(shared) >= MIN_SHARED_WORDS * fewest


def _edit(old: Element, new: Element) -> str:
    if old == new:
        return _whole(new, "")
    if new.tag == "tr":  # a cell stays in its column
        return new.around(_compare(old.children, new.children))
    if new.children or old.children:
        changes = SequenceMatcher(None, old.children, new.children, autojunk=False).get_opcodes()
        return new.around(
            "".join(_compare(old.children[a:b], new.children[c:d]) for _, a, b, c, d in changes)
        )
    if len(old.words) + len(new.words) > MOST_WORDS:
        return _whole(old, "del") + _whole(new, "ins")
    # A space is no anchor: to match one would shuffle what was removed into what was added.
    changes = SequenceMatcher(None, _anchors(old), _anchors(new), autojunk=False).get_opcodes()
    return new.around("".join(_replaced(old.words[a:b], new.words[c:d]) for _, a, b, c, d in changes))


def _replaced(old: tuple[Word, ...], new: tuple[Word, ...]) -> str:
    """The spaces that both have at their ends are not marked."""
    if old == new:
        return _run(new, "")
    if old and old[:1] == new[:1]:
        return _run(new[:1], "") + _replaced(old[1:], new[1:])
    if old and old[-1:] == new[-1:]:
        return _replaced(old[:-1], new[:-1]) + _run(new[-1:], "")
    return _run(old, "del") + _run(new, "ins")


def _anchors(element: Element) -> list[object]:
    return [word if word[0].strip() else object() for word in element.words]


def _whole(element: Element, mark: str) -> str:
    return element.around(
        _run(element.words, mark) + "".join(_whole(child, mark) for child in element.children)
    )


def _run(words: tuple[Word, ...], mark: str) -> str:
    html = ""
    for wrappers, group in groupby(words, key=lambda word: word[1]):
        piece: str = escape("".join(word for word, _ in group))
        for tag, attributes in reversed(wrappers):
            piece = f"<{tag}{attributes}>{piece}</{tag}>"
        html += piece
    return f"<{mark}>{html}</{mark}>" if mark and html else html
