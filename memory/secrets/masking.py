"""Mask the secrets in what comes in. A mask is as long as what it hides, so that every offset holds."""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

from banks.models import Bank
from memory.models import HeldSecret
from memory.secrets.finding import find_secrets, merged
from memory.secrets.repeats import Repeats, digest_of_secret, is_distinctive
from memory.secrets.spans import Kind, Span
from memory.text.segments import MASK, SECRET_MASK

Value = TypeVar("Value")
Rewrite = Callable[[str], str]
STRING_OR_MASK = re.compile(rf'"(?:[^"\\]++|\\.)*+"|({SECRET_MASK}+)')


def mask(bank: Bank, value: Value) -> Value:
    """A text, or some JSON, with its secrets masked. A bank that keeps secrets gets it as it is."""
    return mask_and_count(bank, value)[0]


def mask_and_count(bank: Bank, value: Value) -> tuple[Value, int]:
    """Also counts the places that were masked. A secret that one text names is masked in the others too."""
    if not bank.config.redact_secrets:
        return value, 0
    found = {text: find_secrets(text) for text in set(texts_in(value))}
    digests = {
        text[start:end]: digest_of_secret(text[start:end]) for text in found for start, end, _ in found[text]
    }
    if not digests:
        return value, 0
    harmless = set(HeldSecret.objects.filter(bank=bank.pk, is_harmless=True).values_list("digest", flat=True))
    repeats = Repeats[Kind]()
    for text, spans in found.items():
        spans[:] = [span for span in spans if digests[text[span.start : span.end]] not in harmless]
        for start, end, kind in spans:
            if is_distinctive(text[start:end]):
                repeats.add(text[start:end], kind)
    for text, spans in found.items():
        spans[:] = merged([*spans, *(Span(*repeat) for repeat in repeats.find(text))])
    count = sum(len(found[text]) for text in texts_in(value))
    return rewritten(value, lambda text: _masked(text, found[text])), count


def texts_in(value: Any) -> list[str]:
    """The texts of some JSON, as `rewritten` gives them."""
    texts: list[str] = []

    def note(text: str) -> str:
        texts.append(text)
        return text

    rewritten(value, note)
    return texts


def rewritten(value: Any, rewrite: Rewrite) -> Any:
    """Some JSON with each text rewritten at equal length. A field is given as "name: text"."""
    if isinstance(value, list):
        return [rewritten(inner, rewrite) for inner in value]
    if isinstance(value, dict):
        return {
            name: rewrite(f"{name}: {inner}")[len(name) + 2 :]
            if isinstance(inner, str)
            else rewritten(inner, rewrite)
            for name, inner in value.items()
        }
    return rewrite(value) if isinstance(value, str) else value


def spliced(text: str, changes: list[tuple[int, str]]) -> str:
    """The text with each of these written over it, from its offset on. They are in order."""
    pieces, done = [], 0
    for start, new in changes:
        pieces += [text[done:start], new]
        done = start + len(new)
    return "".join(pieces) + text[done:]


def _masked(text: str, spans: list[Span]) -> str:
    # A private key is no part of a sentence, so it is masked as erased text is, of which no fact is made.
    masks = [
        (start, re.sub(r"[^\r\n]", MASK if kind == "private_key" else SECRET_MASK, text[start:end]))
        for start, end, kind in spans
    ]
    masked = spliced(text, masks)
    if spans and _is_json(text):  # a masked number must become a string, or the rest could not be read
        return STRING_OR_MASK.sub(lambda match: f'"{match[0][2:]}"' if match[1] else match[0], masked)
    return masked


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False
