"""Reword what someone said into the third person, so that it stands without its conversation."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Span, Token

Edits = dict[int, str]  # a token's index, and the words that take its place

THIRD_PERSON = {"am": "is", "'m": "is", "are": "is", "'re": "is", "have": "has", "'ve": "has", "do": "does"}
THIRD_PERSON |= {"were": "was", "'ll": "will"}
OPENERS = re.compile(
    r"^(?:(?:yeah|yes|yep|yup|oh|ah|wow|well|hey|hi|thanks(?! for)|sure(?=[,!])|"
    r"haha|ok|okay|anyway|btw|so)\b[,!. -]+)+(?=\w)",
    re.I,
)


def third_person(sentence: "Span", speaker: str, listener: str) -> Edits:
    edits: Edits = {}
    # "Their" reads better than the name again, when nobody else could be meant.
    is_clear = not any(token.lower_ in ("they", "their", "them", "you", "your") for token in sentence)
    named = False
    is_quoted = False
    for token in sentence:
        word = token.lower_
        is_quoted ^= word in ('"', "“", "”", "`")
        if is_quoted:
            continue
        if word in ("i", "me") and token.pos_ == "PRON":
            edits[token.i] = speaker
            named = True
        elif word == "my" or (word == "mine" and token.pos_ == "PRON"):
            edits[token.i] = "their" if named and is_clear and word == "my" else f"{speaker}'s"
            named = True
        elif word == "myself":
            edits[token.i] = "themself"
        elif listener and word in ("you", "your") and token.head.lower_ != "thank":
            edits[token.i] = listener if word == "you" else f"{listener}'s"
        else:
            continue
        if word in ("i", "you") and token.dep_ in ("nsubj", "nsubjpass"):
            edits |= _agreement(token)
    return edits


def apply(sentence: "Span", edits: Edits) -> str:
    text = "".join(edits.get(token.i, token.text) + token.whitespace_ for token in sentence).strip()
    return text[:1].upper() + text[1:] if sentence[0].i in edits else text


def without_opener(text: str, listener: str) -> str:
    """Drop the "Yeah, Mel," that leads up to what is said."""
    shorter = OPENERS.sub("", text)
    called = re.match(r"(\w+)[,!] +(?=\w)", shorter)
    if called and listener.startswith(called[1]):
        shorter = shorter[called.end() :]
    return text if shorter == text else shorter[:1].upper() + shorter[1:]


def _agreement(subject: "Token") -> Edits:
    """Make the verbs of "I" or "you" agree with a name."""
    if subject.conjuncts:
        return {}
    edits: Edits = {}
    head = subject.head
    shared = [verb for verb in head.conjuncts if verb.i > head.i and not _has_own_subject(verb)]
    is_present = head.tag_ == "VBP"  # "I live here and teach": the second verb is often tagged as bare
    for verb in (head, *shared):
        finite = next((child for child in verb.children if child.dep_ in ("aux", "auxpass")), verb)
        word = finite.lower_.replace("’", "'")
        space = " " if word.startswith("'") else ""
        if word == "'d":
            edits[finite.i] = " had" if verb.tag_ == "VBN" else " would"
        elif finite.tag_ == "VBP" or (
            word in THIRD_PERSON if verb is head else is_present and finite.tag_ == "VB"
        ):
            edits[finite.i] = space + (THIRD_PERSON.get(word) or _with_s(word))
    return edits


def _has_own_subject(verb: "Token") -> bool:
    return any(child.dep_ in ("nsubj", "nsubjpass", "expl") for child in verb.children)


def _with_s(verb: str) -> str:
    if re.search(r"[^aeiou]y$", verb):
        return f"{verb[:-1]}ies"
    if re.search(r"(ed|[^s]s|ta)$", verb) and not verb.endswith(("eed", "us")):
        return verb  # mistagged, or slang such as "gotta"
    return verb + ("es" if re.search(r"(s|sh|ch|x|z|o)$", verb) else "s")
