"""Cut a claim into sentences, and find for each the lines of its sources that a small model should read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise

from memory.inference import embed
from memory.inference.networks import Vectors
from memory.text.terms import terms_of
from memory.text.times import find_times, spoken_day

ENOUGH_WORDS = 45  # the network reads a short premise better, and sooner
MIN_COSINE = 0.35  # of a line that brings none of the sentence's terms
MAX_LINE_WORDS = 35  # a longer line is cut into sentences
SENTENCE_END = re.compile(r"(?<=[^\sA-Z.]{2}[.!?])(?<!\b(?:Mrs|etc)\.)\s+")
LIST_MARK = re.compile(r"^(?:[-*+]|\d+[.)])\s+")
EMPHASIS = re.compile(r"\*+|`")
# A table, a heading, code, a nested item or a list's lead-in: its lines do not stand alone.
STRUCTURE = re.compile(r"^(?:[|#>]|```|[ \t]+\S)|:\**$", re.MULTILINE)
POINTS_BACK = re.compile(r"(?:He|She|It|They|His|Her|Its|Their|This|That|These)\b|[^A-Z]")
WRITTEN_ON = re.compile(r"^Written on: (.+)", re.MULTILINE)
LABEL = re.compile(r"(\[.*?\]|\d{4}-\d\d-\d\d:) (?=\S)")  # "[2026-02-10, said by Maya, replaced 2026-05-18] "
DAY = re.compile(r"\d{4}-\d\d-\d\d")
SPEAKER = re.compile(r"(?!Context|Written on|Question)([^\W\d][^\d:.,]{0,30}): ")
USER_NAME = re.compile(
    r"^User: ([A-Z]\w+(?: [A-Z]\w+)?)$|^(\w+)'s assistant: |^the user: .*?\b(?:I'm|I am) ([A-Z][a-z]+)",
    re.MULTILINE,
)
FIRST_PERSON = {"i": "{}", "i'm": "{} is", "i've": "{} has", "i'll": "{} will", "me": "{}", "my": "{}'s"}
PRONOUN = re.compile(r"\b(?:I(?:'m|'ve|'ll)?|me|my)\b(?!')", re.IGNORECASE)
THE_USER = "the user"
REPLACED = "replaced "
Embed = Callable[[tuple[str, ...]], Vectors]


@dataclass(frozen=True)
class Line:
    """A turn, a statement or a sentence of a source, with its speaker and dates written out."""

    text: str
    day: str = ""  # when it was said, as in 2026-02-10
    is_replaced: bool = False

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(terms_of(self.text))


@dataclass(frozen=True)
class Piece:
    """One sentence of a claim."""

    text: str
    lines: list[Line]  # all that its sources have
    chosen: list[Line]  # those that bear on it, the closest first

    @property
    def premise(self) -> str:
        return " ".join(line.text for line in self.lines if line in self.chosen)


def sentences_of(claim: str) -> list[str]:
    """The sentences that can be judged one by one. None, if the claim's layout carries meaning."""
    if STRUCTURE.search(claim):
        return []
    sentences: list[str] = []
    for line in filter(None, map(str.strip, claim.splitlines())):
        first, *others = SENTENCE_END.split(EMPHASIS.sub("", LIST_MARK.sub("", line)))
        sentences.append(first)
        for sentence in others:
            sentences.append(f"{sentences.pop()} {sentence}" if POINTS_BACK.match(sentence) else sentence)
    return sentences


def pieces_of(claim: str, sources: Sequence[str], embed_lines: Embed = embed) -> list[Piece]:
    """`embed_lines` lets claims on the same sources share that work."""
    claim, sources = claim.replace("’", "'"), [source.replace("’", "'") for source in sources]
    named = USER_NAME.search("\n".join(sources))
    user = next(filter(None, named.groups())) if named and "user" not in claim.lower() else THE_USER
    sentences = sentences_of(claim)
    lines = [line for source in sources for line in _lines(source, claim, user)]
    if not sentences or not lines:
        return []
    cosines = embed(sentences) @ embed_lines(tuple(line.text for line in lines)).T
    return [
        Piece(text, lines, _choose(text, lines, row)) for text, row in zip(sentences, cosines, strict=True)
    ]


def is_verbatim(claim: str, sources: Sequence[str]) -> bool:
    """Whether it is a source, or whole sentences of one that has not been replaced."""
    ending = r"(?= |$)" if claim.endswith((".", "!")) else "$"
    whole = re.compile(rf"(?:^|(?<=[.!?] )){re.escape(claim)}{ending}")
    for text in (line for source in sources for line in source.splitlines()):
        label = LABEL.match(text)
        if not (label and REPLACED in label[1]) and whole.search(text[label.end() :] if label else text):
            return True
    return claim in sources


def _lines(source: str, claim: str, user: str) -> list[Line]:
    stated = WRITTEN_ON.search(source)
    written_on = _first_day(stated[1]) if stated else None
    lines = []
    for text in filter(None, map(str.strip, source.splitlines())):
        if label := LABEL.match(text):
            lines.append(_labelled_line(label[1], text[label.end() :], claim))
            continue
        turn = SPEAKER.match(text)
        speaker = turn[1].replace(THE_USER, user) if turn else ""
        words = text[turn.end() :] if turn else text
        for part in SENTENCE_END.split(words) if len(words.split()) > MAX_LINE_WORDS else [words]:
            lines.append(Line(_spelled_out(part, speaker, written_on)))
    return lines


def _labelled_line(label: str, words: str, claim: str) -> Line:
    """A statement, with its day and its origin where the claim may have taken words from those."""
    stated = DAY.search(label)
    day = _first_day(stated[0]) if stated else None
    origin = DAY.sub("", label).strip("[]:, ")
    if set(terms_of(origin)) & set(terms_of(claim)) - set(terms_of(words)):
        words += f" ({origin}.)"
    if day and str(day.year) in claim:
        words += f" (Said on {spoken_day(day)}.)"
    return Line(words, stated[0] if stated else "", is_replaced=REPLACED in label)


def _first_day(text: str) -> datetime | None:
    found = find_times(text, None)
    return found[0].period.start.astimezone(UTC) if found else None


def _spelled_out(words: str, speaker: str, written_on: datetime | None) -> str:
    """The words with their speaker for "I" and a date for "yesterday", which the network cannot work out."""
    for time in reversed(find_times(words, written_on)):
        if time.kind == "deictic":
            words = f"{words[: time.end]} ({time.period.label}){words[time.end :]}"
    if speaker:
        words = PRONOUN.sub(lambda word: FIRST_PERSON[word[0].lower()].format(speaker), words)
        words = f"{speaker}: {words}"
    return words if words.endswith((".", "!", "?")) else f"{words}."


def _choose(sentence: str, lines: list[Line], cosines: Vectors) -> list[Line]:
    """Take lines by likeness, and by the sentence's terms that no line before has, while there is room."""
    missing = set(terms_of(sentence))
    term_weight = 2 / (len(missing) + 1)
    likeness = dict(zip(lines, cosines, strict=True))
    questions = {line: before for before, line in pairwise(lines) if _is_asked(before)}
    answers = {question: line for line, question in questions.items()}
    chosen: list[Line] = []
    while likeness and sum(len(line.text.split()) for line in chosen) < ENOUGH_WORDS:
        best = max(likeness, key=lambda line: likeness[line] + term_weight * len(missing & line.terms))
        if chosen and likeness[best] < MIN_COSINE and not missing & best.terms:
            break
        for line in (best, questions.get(best), answers.get(best)):
            if line and line in likeness:
                chosen.append(line)
                missing -= line.terms
                del likeness[line]
    return chosen


def _is_asked(line: Line) -> bool:
    """Whether the next line answers it. A page's question has no one answer."""
    return line.text.endswith("?") and not line.text.startswith("Question: ")
