"""Read WebVTT and SubRip captions as what each speaker said."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby

from banks.errors import Refusal
from memory.formats.chats.messages import Conversation, Message

TIMING = r"(?:(\d{1,3}):)?(\d\d?):(\d\d)(?:[.,]\d{1,3})? *--> *[\d:.,]+[^\n]*"
CUE = re.compile(rf"^ *{TIMING}\n((?:(?!(?:\d+ *\n)?[ \d:.,]+-->)[^\n]+\n?)*)", re.MULTILINE)
OPENING = re.compile(rf"\s*(?:WEBVTT(?!\S)|\d+ *\n *{TIMING}\n)")
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?[ \t]([^<>]*)>")
TAG = re.compile(r"</?[a-zA-Z\d][^<>]*>|\{\\[^{}]*\}")
SOUND = re.compile(r"^\s*(?:\[[^\[\]]*\]|♪[^♪]*♪?)\s*$")  # "[applause]"
NEW_SPEAKER = re.compile(r"^(?:>>|-) *")
# Zoom writes the speaker into the cue, and so do people.
LABEL = re.compile(
    r"(?P<name>[^\W\d_][^:.?!]{0,58}(?:\. [^:.?!]{1,30})?): +|\[(?P<bracketed>[A-Z][^\]]{0,58})\]:? +"
)
MAX_NAME_WORDS = 5


def are_captions(text: str) -> bool:
    return bool(OPENING.match(text))


def read_captions(text: str) -> Conversation:
    """Cues that follow each other from one speaker are one message, since a cue may end in mid-sentence."""
    if not (are_captions(text) or CUE.search(text)):
        raise Refusal("These are no captions: no line has a time such as 00:00:01,000 --> 00:00:04,000.")
    lines = list(_lines(text))
    if not any(voice for _, voice, _ in lines):
        lines = list(_with_labels(lines))
    messages: list[Message] = []
    opening = ""
    for speaker, run in groupby(lines, lambda line: line[1]):
        starts, _, words = zip(*run, strict=True)
        if speaker or messages:
            messages.append(Message(speaker, " ".join(words), starts[0]))
        else:
            opening = " ".join(words)
    return Conversation([messages], opening=opening)


def _lines(text: str) -> Iterator[tuple[timedelta, str, str]]:
    """Each line's start, voice and words. Rolling captions show a line in several cues; it comes once."""
    last = ("", "")
    for cue in CUE.finditer(text):
        hours, minutes, seconds = (int(number or 0) for number in cue.groups()[:3])
        voice = ""
        for line in re.split(r"\n|(?=<v[. \t])", cue[4]):
            if tagged := VOICE.match(line):
                voice = html.unescape(tagged[1]).strip()
            words = " ".join(html.unescape(TAG.sub("", line)).split())
            if words and (voice, words) != last and not SOUND.match(words):
                yield timedelta(hours=hours, minutes=minutes, seconds=seconds), voice, words
                last = voice, words


def _with_labels(lines: list[tuple[timedelta, str, str]]) -> Iterator[tuple[timedelta, str, str]]:
    """Take speakers from the words. A line with no label is the last speaker's, unless ">>" opens it."""
    labels = [LABEL.match(NEW_SPEAKER.sub("", words)) for _, _, words in lines]
    names = [label["name"] or label["bracketed"] if label else "" for label in labels]
    counts = Counter(names)
    is_all_labelled, speaker = 5 * counts[""] < len(lines), ""
    for (start, _, words), label, name in zip(lines, labels, names, strict=True):
        said = NEW_SPEAKER.sub("", words)
        is_capitalised = not any(word[0].islower() for word in name.split())
        is_name = is_capitalised or is_all_labelled or counts[name] > 2
        if label and is_name and len(name.split()) <= MAX_NAME_WORDS:
            speaker, said = name.title() if name.isupper() else name, said[label.end() :]
        elif words.startswith(">>"):
            speaker = ""
        yield start, speaker, said
