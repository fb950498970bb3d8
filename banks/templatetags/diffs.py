"""Show what changed between two texts, word by word."""

import re
from difflib import SequenceMatcher

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

register = template.Library()
UNCHANGED_SHOWN = 3  # lines on each side of a change
MOST_WORDS = 2000  # comparing takes the square of this; a longer change is shown whole


@register.simple_tag
def word_diff(before: str, after: str) -> SafeString:
    old, new = (f"{text}\n".splitlines(keepends=True) for text in (before, after))
    groups = SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(UNCHANGED_SHOWN)
    hunks = [
        format_html_join(
            "", "{}", ((_words("".join(old[a:b]), "".join(new[c:d])),) for _, a, b, c, d in group)
        )
        for group in groups
    ]
    return format_html_join("", '<div class="diff">{}</div>', ((hunk,) for hunk in hunks))


def _words(before: str, after: str) -> SafeString:
    old, new = re.findall(r"\S+ ?|\s", before), re.findall(r"\S+ ?|\s", after)
    if before == after:
        return format_html("{}", before)
    if len(old) + len(new) > MOST_WORDS:
        return _change(before, after)
    pieces = (
        ("".join(old[a:b]) if kind == "equal" else _change("".join(old[a:b]), "".join(new[c:d])),)
        for kind, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    )
    return format_html_join("", "{}", pieces)


def _change(removed: str, added: str) -> SafeString:
    marked = ((tag, text) for tag, text in (("del", removed), ("ins", added)) if text)
    return format_html_join("", "<{0}>{1}</{0}>", marked)
