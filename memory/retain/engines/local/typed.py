"""Find the sentences of a chat, which often has no capitals to show them."""

import re
from typing import TYPE_CHECKING

from memory.formats.markdown import MIN_WRAPPED_LINE_LENGTH
from memory.retain.engines.local import claims, voice
from memory.retain.engines.local.corrections import is_only_marker
from memory.text import sentences
from memory.text.segments import MappedText, Segment

if TYPE_CHECKING:
    from spacy.tokens import Span

ABBREVIATION = re.compile(r"(?i)[a-z]|approx|appt|ca|dept|dr|etc|excl|incl|max|min|mrs?|ms|prof|st|vs")
LINE_BREAK = re.compile(r"\n|\\n")


def cut_sentences(found: list["Span"], plain: MappedText, segment: Segment) -> list["Span"]:
    """Also cut at the full stops and line breaks that no capital follows, but never inside a quotation."""
    doc, known, starts = found[0].doc, {sentence.start for sentence in found}, [found[0].start]
    line_start = 0
    for token in doc[found[0].start + 1 : found[-1].end]:
        stop, so_far = token.nbor(-1), doc[starts[-1] : token.i]
        word = doc[max(stop.i - 1, 0)].text
        is_stop = stop.text in ("!", "?") or (stop.text == "." and not ABBREVIATION.fullmatch(word))
        is_stop &= not (token.text[0].isupper() or sentences.BEFORE_NUMBER.match(f"{word}{stop} {token}"))
        gap = segment.source[
            plain.offsets[token.idx - 1] - segment.start : plain.offsets[token.idx] - segment.start
        ]
        if LINE_BREAK.search(gap):
            is_wrapped = token.idx - line_start > MIN_WRAPPED_LINE_LENGTH or stop.is_stop or stop.text in ",:"
            is_stop, line_start = is_stop or not is_wrapped, token.idx
        if token.i in known or (is_stop and stop.whitespace_ and token.text[0].isalnum()):
            is_open = voice.is_quoted(token) and len(so_far.text) < sentences.MAX_JOINED_LENGTH
            if not (is_open or is_only_marker(so_far.text)):
                starts.append(token.i)
    return [doc[start:end] for start, end in zip(starts, [*starts[1:], found[-1].end], strict=True)]


def with_afterthoughts(found: list["Span"]) -> list["Span"]:
    """Join a word or two that has no verb, such as "twice" or "for now", to the statement before it."""
    joined = found[:1]
    for sentence in found[1:]:
        last = joined[-1]
        is_afterthought = (
            claims.is_terse(sentence) and not claims.has_verb(sentence) and sentence.text[0].islower()
        )
        if is_afterthought and last.end == sentence.start and "?" not in (last[-1].text, sentence[-1].text):
            joined[-1] = last.doc[last.start : sentence.end]
        else:
            joined.append(sentence)
    return joined


def trimmed(words: "Span") -> "Span":
    return words[:-1] if len(words) > 1 and words[-1].text in (",", ";") else words
