"""One fact on its own, in its source's words. What extraction added stands in square brackets."""

import re
from difflib import SequenceMatcher
from pathlib import PurePosixPath
from urllib.parse import quote

from django.utils.text import slugify

from knowledge.passages.sections import Source, place_of
from memory.formats.files import SUFFIXES
from memory.models import Document, Memory
from memory.retain.chunking import segments_within
from memory.text import rendering
from memory.text.additions import with_additions_marked, without_additions
from memory.text.layout import Layout
from memory.text.sentences import PERSONAL_PRONOUNS
from memory.text.times import spoken_day

WORD = re.compile(r"\[[^\[\]]*\]|\w+(?:['’]\w+)?")
MAX_NAME_WORDS = 4


def own_words(fact: Memory, source: Source) -> str:
    """A fact's quote as Markdown. A list, a row or code keeps its form and its lead-in."""
    layout, speaker = Layout.of(fact), f"{fact.speaker[:1].upper()}{fact.speaker[1:]}:"
    pieces = segments_within(source.segments, *place_of(fact))
    if layout.kind in ("list", "row", "code") or (source.is_json and not source.is_chat) or not pieces:
        layout.lead = layout.lead.removeprefix(speaker).strip()
        layout.body = without_additions(layout.body, fact.quote)
        return rendering.markdown([layout])
    if fact.quote != source.text[slice(*place_of(fact))]:  # the source has changed since the fact was read
        return ""
    # An answer's quote may begin with its question.
    asked = [f"“{piece.plain().text}”" for piece in pieces if piece.speaker != pieces[-1].speaker]
    said = " ".join(piece.plain().text for piece in pieces[len(asked) :])
    lead = pieces[0].lead if layout.lead else ""
    said = _with_insertions(said, with_additions_marked(layout.body, fact.quote).removeprefix(speaker))
    return rendering.escape(" ".join([*(f"[asked {question}]" for question in asked), lead, said]))


def _with_insertions(said: str, statement: str) -> str:
    """Follow "she" and "yesterday" with the name and the date that the fact's statement has for them."""
    ours, theirs = list(WORD.finditer(said)), WORD.findall(statement)
    matcher = SequenceMatcher(None, [word[0] for word in ours], theirs, autojunk=False)
    for _, first, last, start, end in reversed(
        [code for code in matcher.get_opcodes() if code[0] != "equal"]
    ):
        added = [word for word in theirs[start:end] if word.startswith("[") and word not in said]
        is_pronoun = last == first + 1 and ours[first][0].lower() in PERSONAL_PRONOUNS
        if is_pronoun and not added and 0 < end - start <= MAX_NAME_WORDS and theirs[end - 1][0].isupper():
            added = [f"[{' '.join(theirs[start:end])}]"]
        if added and last:
            place = ours[last - 1].end()
            said = f"{said[:place]} {' '.join(added)}{said[place:]}"
    return said


def day_of(fact: Memory) -> str:
    """The day on which a fact's source was written, or else added; blank if it has none."""
    part = fact.source.part
    if not fact.mentioned_at:
        return ""
    day = spoken_day(fact.mentioned_at.astimezone(part.local_time.tzinfo if part.local_time else None))
    return f"added {day}" if fact.has_only_day_added else day


def link_to(fact: Memory, path: list[str] | tuple[str, ...]) -> str:
    """A link to a section of a fact's document, as an author would write it. A reader gets its page."""
    anchor = f"#{slugify(path[-1], allow_unicode=True)}" if len(path) > 1 else ""
    name = rendering.escape(" › ".join(dict.fromkeys([path[0], path[-1]])))
    return f"[{name}]({quote(fact.source.part.document.public_id)}{anchor})"


def name_of(document: Document) -> str:
    """What a page calls a document: as its own page is called, if it is a file with no title."""
    path = PurePosixPath(document.public_id)
    return document.title or (path.suffix.lower() in SUFFIXES and in_words(path.stem)) or document.label


def in_words(file_name: str) -> str:
    words = re.sub(r"[-_\s]+", " ", file_name).strip()
    return words[:1].upper() + words[1:]
