"""Tell English, which the parser reads, from text that it would only guess at."""

from typing import TYPE_CHECKING

from memory.inference.parser import dictionary

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

MIN_WORDS = 3  # fewer say nothing of their language
MIN_KNOWN_SHARE = 0.6


def is_english(text: "Doc | Span") -> bool:
    """Whether most of its words are English. Names count for neither side."""
    words = [token for token in text if token.text[0].isalpha() and _may_tell_language(token)]
    if len(words) < MIN_WORDS:
        return all(token.is_ascii or _is_known(token) for token in words) or any(map(_is_known, words))
    return sum(map(_is_known, words)) >= MIN_KNOWN_SHARE * len(words)


def _may_tell_language(token: "Token") -> bool:
    if not token.is_ascii:
        return not token.text[0].isupper()
    # The dictionary holds most words of one or two letters, as abbreviations.
    return token.is_alpha and token.is_lower and (len(token) > 2 or token.is_stop)


def _is_known(token: "Token") -> bool:
    return token.is_stop or token.lower_ in dictionary() or token.lemma_.lower() in dictionary()
