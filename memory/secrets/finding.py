"""Where a text has secrets."""

import re

from memory.secrets import cards, keys, named, values
from memory.secrets.spans import Span

JSON_START = re.compile(r"(?:\w+: )?[\ufeff\s]*[\[{]")  # perhaps as a field's value
JSON_ESCAPES = {r"\n": " \n", r"\r": "  ", r"\t": "  ", r"\"": '" '}
OPENING_QUOTE = re.compile(r'(?<=[ =:(\[{,])\\"')
JSON_ESCAPE = re.compile(r"\\.")
MARKDOWN_ESCAPES = {r"\_": "__", "\u00a0": " "}


def find_secrets(text: str) -> list[Span]:
    """The secrets of a text, in order. None overlaps another."""
    if len(text) <= values.MIN_LENGTH:  # as most columns of most rows are
        return []
    plain = unescaped(text)
    catalogued = keys.find_catalogued_keys(plain)
    found = [
        *keys.find_private_keys(plain),
        *keys.find_prefixed_keys(plain),
        *(span for span in catalogued if not values.is_stand_in(plain[span.start : span.end])),
        *cards.find_cards(plain),
        *named.find_named(plain),
    ]
    return merged(found)


def merged(spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(span.end, joined[-1].end))
        else:
            joined.append(span)
    return joined


def unescaped(text: str) -> str:
    """The text with the escapes of JSON and Markdown respelled, and every offset as it was."""
    if JSON_START.match(text):
        text = OPENING_QUOTE.sub(' "', text)
        text = JSON_ESCAPE.sub(lambda escape: JSON_ESCAPES.get(escape[0], escape[0]), text)
    for escape, plain in MARKDOWN_ESCAPES.items():
        text = text.replace(escape, plain)
    return text
