"""Read `Name: text` transcripts and JSON chat messages as segments with speakers."""

import json
import re
from collections import Counter
from dataclasses import replace

from memory.retain.markdown import LAST_SENTENCE, LONGEST_CONTEXT, read_markdown
from memory.segments import Segment

ROLES = {"user", "human", "assistant", "ai", "agent", "bot", "model", "system", "tool"}
LABEL = re.compile(
    r"^\ufeff?(?:\[[\d :/.,TAPMZ+-]{4,30}\] ?)?\**"
    r"(?P<name>[^\W\d_][\w.'’-]{0,30}(?: [^\W_][\w.'’-]{0,30}){0,2}?)"
    r"(?: \([^()\n]{1,40}\))?\**:\**(?:[ \t]+|(?=\r?\n))",
    re.MULTILINE,
)
# What stands before a colon in notes and forms, and is nobody's name.
FIELDS = frozenset(
    """action actions address agenda answer attendees author cc cons context date deadline decision
    description due email error example from goal id important location name nb note notes owner
    phone price priority problem pros ps q a question re reason result see solution source status
    step subject summary tags time tip title to todo topic total type update updated url version
    warning when where who why""".split()
)
JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')


def read_conversation(text: str) -> list[Segment] | None:
    """None when the text is not a conversation."""
    turns = _json_turns(text) or _transcript_turns(text)
    if not turns:
        return None
    speakers = {turn[0].speaker for turn in turns} - {"", "system", "tool"}
    segments: list[Segment] = []
    follows = ""
    for turn in turns:
        others = speakers - {turn[0].speaker} if len(speakers) == 2 else set()
        listener = others.pop() if len(others) == 1 else ""
        segments += [replace(segment, listener=listener, follows=follows) for segment in turn]
        follows = _last_question(turn[-1])
    return segments


def _last_question(segment: Segment) -> str:
    tail = replace(segment, source=segment.source[-2 * LONGEST_CONTEXT :]).plain().text
    return LAST_SENTENCE.split(tail[: tail.rfind("?") + 1])[-1][-LONGEST_CONTEXT:]


def _transcript_turns(text: str) -> list[list[Segment]]:
    labels = [match for match in LABEL.finditer(text) if _may_be_speaker(match, text)]
    counts = Counter(match["name"] for match in labels)
    if any(name.lower() in ROLES for name in counts):  # then a label within a long reply is not a speaker
        first = labels[0]["name"]
        labels = [
            m for m in labels if m["name"].lower() in ROLES or m["name"] == first or counts[m["name"]] > 2
        ]
    if not labels:
        return []
    preamble = text[: labels[0].start()]
    take_turns = len(counts) > 1 and max(counts.values()) > 1
    if preamble.strip() and not take_turns:
        return []
    turns = [read_markdown(preamble)]
    for label, end in zip(labels, [*(match.start() for match in labels[1:]), len(text)], strict=True):
        said = read_markdown(text[label.end() : end], label.end())
        turns.append([replace(segment, speaker=label["name"]) for segment in said])
    return [turn for turn in turns if turn]


def _may_be_speaker(label: re.Match[str], text: str) -> bool:
    words = label["name"].split()
    if label["name"].lower() in ROLES:
        return True
    is_name = all(word[0].isupper() or word.isdigit() for word in words)
    speaks = text[label.end() : label.end() + 1] not in "\r\n"
    return is_name and speaks and not any(word.lower() in FIELDS for word in words)


def _json_turns(text: str) -> list[list[Segment]]:
    try:
        chat = json.loads(text.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return []
    messages = chat.get("messages", [chat]) if isinstance(chat, dict) else chat
    if not isinstance(messages, list) or not all(
        isinstance(each, dict) and "role" in each for each in messages
    ):
        return []
    literals = JSON_STRING.finditer(text)
    turns = []
    for message in messages:
        speaker = re.sub(r"[^\w .'-]", "", str(message.get("name") or message["role"]))[:LONGEST_CONTEXT]
        content = message.get("content")
        blocks = content if isinstance(content, list) else [content]
        for said in (block.get("text") if isinstance(block, dict) else block for block in blocks):
            if isinstance(said, str) and said.strip():
                literal = next((each for each in literals if json.loads(each[0]) == said), None)
                if literal is None:
                    return []
                turns.append(
                    [Segment("prose", literal.start() + 1, literal[0][1:-1], speaker=speaker, is_json=True)]
                )
    return turns
