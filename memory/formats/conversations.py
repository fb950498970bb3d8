"""Read `Name: text` transcripts as segments with speakers."""

import re
from collections import Counter
from dataclasses import replace

from memory.formats.markdown import FRONT_MATTER, LAST_SENTENCE, LONGEST_CONTEXT, read_markdown
from memory.text.segments import Segment

ROLES = {"user", "human", "assistant"}
LESSER_ROLES = {"ai", "agent", "bot", "model", "system", "tool"}  # forms have these labels too
LABEL = re.compile(
    r"^\ufeff?(?:\[[\d :/.,TAPMZ+-]{4,30}\] ?)?\**"
    r"(?P<name>[^\W\d_][\w.'’-]{0,30}(?: [^\W_][\w.'’-]{0,30}){0,2}?)"
    r"(?: \([^()\n]{1,40}\)| \[[\d :/.,APM-]{4,30}\])?\**:\**(?:[ \t]+|(?=\r?\n))"
    r"|^(?P<fence>```|~~~)",
    re.MULTILINE,
)
# What stands before a colon in notes and forms, and is nobody's name.
FIELDS = frozenset(
    """action address agenda alert answer attendee author background bcc budget bug cause cc con context
    cost date day deadline detail draft due edit email error example fact feedback fix from fyi goal hint id
    idea important info input issue item lesson memo name nb news next note option outcome output overview
    owner phone plan price pro problem progress ps q a re reason recap reminder request result risk rule see
    source status step subject summary tag task thought time tip title tldr to today todo tomorrow topic total
    type update updated url warning week when where who why yesterday
    monday tuesday wednesday thursday friday saturday sunday""".split()
)
ABSTRACT = re.compile(r"\w{3}(?:tion|sion|ment|ness|ence|ship)$")
SPEECH = re.compile(r"\bI\b(?![./])|(?i:\b(?:i'm|me|my|we|our|you|your|hi|hello|hey|thanks)\b)|[?!](?:\s|$)")
OPENING = 400  # characters of a turn that show whether it is speech


def as_conversation(turns: list[list[Segment]]) -> list[Segment]:
    """Tell each turn whom it is said to, and what it answers."""
    turns = [turn for turn in turns if turn]
    speakers = {turn[0].speaker for turn in turns if turn[0].speaker.lower() not in ("", "system", "tool")}
    segments: list[Segment] = []
    follows = ""
    for turn in turns:
        others = speakers - {turn[0].speaker} if len(speakers) == 2 else set()
        listener = others.pop() if len(others) == 1 else ""
        segments += [replace(segment, listener=listener, follows=follows) for segment in turn]
        follows = _last_question(turn[-1]) if turn[0].speaker else ""
    return segments


def _last_question(segment: Segment) -> str:
    tail = replace(segment, source=segment.source[-2 * LONGEST_CONTEXT :]).plain().text
    return LAST_SENTENCE.split(tail[: tail.rfind("?") + 1])[-1][-LONGEST_CONTEXT:]


def read_transcript(text: str) -> list[Segment] | None:
    """None when the text is not a transcript."""
    labels = _speakers_labels(text)
    if not labels:
        return None
    turns = [read_markdown(text[: labels[0].start()])]
    for label, end in zip(labels, _ends(labels, text), strict=True):
        said = read_markdown(text[label.end() : end], label.end())
        turns.append([replace(segment, speaker=label["name"]) for segment in said])
    return as_conversation(turns)


def _ends(labels: list[re.Match[str]], text: str) -> list[int]:
    return [*(label.start() for label in labels[1:]), len(text)][: len(labels)]


def _speakers_labels(text: str) -> list[re.Match[str]]:
    """A label is a speaker's when it could be a name, and what follows it reads as speech."""
    labels = _labels(text)
    counts = Counter(label["name"] for label in labels)
    talk = Counter(
        label["name"]
        for label, end in zip(labels, _ends(labels, text), strict=True)
        if SPEECH.search(text, label.end(), min(end, label.end() + OPENING))
    )
    roles = {name for name in counts if name.lower() in ROLES | LESSER_ROLES}
    if any(name.lower() == "assistant" for name in roles) or any(talk[name] for name in roles):
        # A label inside a long reply is no speaker, unless it opened the talk or often joins it.
        first = labels[0]["name"]
        speakers = roles | {
            name for name in counts if (name == first and name[0].isupper()) or talk[name] > 1
        }
    else:
        names = {
            name
            for name in counts
            if name[0].isupper() or talk[name] > 1 or (talk[name] and counts[name] > 1)
        }
        if 4 * sum(talk[name] for name in names) < sum(counts[name] for name in names):
            return []
        is_short = max(counts.values(), default=0) < 3  # then there is no telling who is a regular
        speakers = {name for name in names if is_short or talk[name] or counts[name] > 1}
    labels = [label for label in labels if label["name"] in speakers]
    take_turns = len(speakers) > 1 and len(labels) > len(speakers)
    return (
        labels if labels and (take_turns or len(roles) > 1 or not text[: labels[0].start()].strip()) else []
    )


def _labels(text: str) -> list[re.Match[str]]:
    front = FRONT_MATTER.match(text)
    labels, is_code = [], False
    for match in LABEL.finditer(text, front.end() if front else 0):
        if match["fence"]:
            is_code = not is_code
        elif match["name"].lower() in ROLES or (not is_code and _may_be_speaker(match, text)):
            labels.append(match)
            is_code = False
    return labels


def _may_be_speaker(label: re.Match[str], text: str) -> bool:
    name = label["name"]
    if name.lower() in LESSER_ROLES or re.fullmatch(r"(?i:speaker|person|participant) \w+", name):
        return True
    words = name.split()
    is_name = len(words) == 1 or all(word[0].isupper() for word in words)
    speaks = text[label.end() : label.end() + 1] not in "\r\n"
    is_field = any({word, word.removesuffix("s")} & FIELDS for word in name.lower().split())
    return is_name and speaks and not is_field and not ABSTRACT.search(name.removesuffix("s"))
