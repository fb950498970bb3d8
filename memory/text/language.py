"""Tell English, which the parser reads, from text that it would only guess at."""

from typing import TYPE_CHECKING

from memory.inference.parser import dictionary

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

MIN_WORDS = 5  # fewer say nothing of their language, except by their script
MIN_KNOWN_SHARE = 0.7
MIN_KNOWN_SHARE_BESIDE_STOP_WORDS = 0.5  # "the", "with" and "have" tell more than other words do


def is_english(text: "Doc | Span") -> bool:
    """Whether most of its words are English. Names count for neither side."""
    words = [token for token in text if token.text[0].isalpha()]
    telling = [token for token in words if _tells_language(token)]
    known = sum(map(_is_known, telling))
    if len(words) < MIN_WORDS:
        return bool(known) or all(token.is_ascii for token in telling)
    has_stop_word = any(token.is_stop and len(token) > 2 for token in words)
    return known >= len(telling) * (MIN_KNOWN_SHARE_BESIDE_STOP_WORDS if has_stop_word else MIN_KNOWN_SHARE)


def _tells_language(token: "Token") -> bool:
    if token.is_stop:
        return len(token) > 1
    if not token.is_ascii:
        return not token.text[0].isupper()
    # The dictionary holds most words of one or two letters, as abbreviations.
    return token.is_alpha and token.is_lower and len(token) > 2


def _is_known(token: "Token") -> bool:
    return token.is_stop or token.lower_ in dictionary() or token.lemma_.lower() in dictionary()
