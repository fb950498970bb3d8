"""Read JSON and JSON Lines as segments: chat messages as turns, anything else as records."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from banks.input import limits
from memory.formats import stamps
from memory.formats.conversations import PROMPT_ROLES, ROLES, TOOL_ROLES, as_conversation, read_turn
from memory.formats.markdown import MAX_CONTEXT_LENGTH
from memory.text.segments import Segment

TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\]]|[^\s,:{}\[\]"\ufeff]+')
MAX_VALUE_LENGTH = 200  # characters; a longer string is read as prose, and a longer list item by item
MAX_RECORD_LENGTH = 500
TIME_KEYS = ("timestamp", "created_at", "createdAt", "create_time", "time", "ts", "date")
SENDER_KEYS = ("sender", "author", "from")
WORDS_KEYS = ("content", "text", "message")
REQUEST_KEYS = {"system", "systemInstruction", "system_instruction", "instructions", "tools", "functions"}
REQUEST_KEYS |= {"model", "temperature", "max_tokens", "top_p", "tool_choice", "stream"}
CALL_KEYS = ("tool_calls", "function_call", "tool_call_id")
UNSPOKEN_TYPE = re.compile(r"thinking|reasoning|tool|function")  # of a block, or an item among messages
BOOKKEEPING_KEY = re.compile(r"type|uuid|id|\w+(?:_id|Id)")
NAMING_KEYS = ("name", "title", "id")

Headings = tuple[str, ...]


@dataclass
class Node:
    """A JSON value and its place in the text, which the json module does not tell."""

    start: int
    end: int
    opener: str  # its first character, which tells its type
    key: str = ""
    key_start: int | None = None
    children: list["Node"] = field(default_factory=list)

    def get(self, *keys: str) -> "Node | None":
        return next((child for key in keys for child in self.children if child.key == key), None)


def read_json(text: str) -> list[Segment] | None:
    """The segments of JSON or JSON Lines, or None when the text is neither."""
    root = _parse(text) if _is_json(text.lstrip("\ufeff").strip()) else None
    turns = list(JsonReader(text).turns(root, ())) if root else []
    return as_conversation(turns) if turns else None


def is_message(record: Mapping[str, Any]) -> bool:
    """Whether an object is a turn. One with a sender and no role must hold nothing else to be lost."""
    role = record.get("role") or record.get("speaker")
    if role and isinstance(role, str):
        is_chat_role = role.lower() in ROLES | PROMPT_ROLES
        return not record.keys().isdisjoint(
            ("content", "text", "parts", *CALL_KEYS, *WORDS_KEYS * is_chat_role)
        )
    found = [
        next((key for key in keys if key in record), "") for keys in (SENDER_KEYS, WORDS_KEYS, TIME_KEYS)
    ]
    is_all = all(key in found or BOOKKEEPING_KEY.fullmatch(key) for key in record)
    return is_all and all(key and record[key] and isinstance(record[key], str) for key in found)


def _is_json(text: str) -> bool:
    def parses(piece: str) -> bool:
        try:
            return piece.lstrip().startswith(("{", "[")) and json.loads(piece) is not None
        except (ValueError, RecursionError):
            return False

    return parses(text) or all(parses(line) for line in text.split("\n") if line.strip())


def _time_of(value: str) -> datetime | None:
    """A written time, or the seconds or milliseconds since 1970."""
    if epoch := re.fullmatch(r"(\d{10})(?:\d{3}|\.\d+)?", value):
        return datetime.fromtimestamp(int(epoch[1]), UTC)
    return stamps.time_in(value)


def _parse(text: str) -> Node | None:
    stack = [Node(0, len(text), "[")]
    key: re.Match[str] | None = None
    for token in TOKEN.finditer(text):
        if token[0] in "}]":
            stack.pop().end = token.end()
        elif stack[-1].opener == "{" and key is None:
            key = token
        else:
            node = Node(*token.span(), token[0][0])
            if key:
                node.key, node.key_start, key = JsonReader.decode(key[0]), key.start(), None
            stack[-1].children.append(node)
            if node.opener in "{[":
                stack.append(node)
            if len(stack) > limits.NESTING:
                return None
    return stack[0]


@dataclass(frozen=True)
class JsonReader:
    text: str

    @staticmethod
    def decode(literal: str) -> str:
        return Segment("field", 0, literal[:MAX_CONTEXT_LENGTH], is_json=True).plain().text

    def value(self, node: Node | None) -> str:
        return self.decode(self.text[node.start : node.end]) if node and node.opener not in "{[" else ""

    def turns(self, node: Node, path: Headings) -> Iterator[list[Segment]]:
        """The segments of each chat message or record beneath a node, under the keys that lead to it."""
        if self.is_message(node):
            yield self.turn(node)
            return
        children = self.without_machinery(node)
        naming = node.get(*NAMING_KEYS)
        inner = (*path, name) if (name := self.value(naming)) else path
        for run in self.records(children):
            first = run[0]
            if self.is_short(first):
                start = first.start if first.key_start is None else first.key_start
                headings = path if naming in run else inner
                yield [Segment("field", start, self.text[start : run[-1].end], headings, is_json=True)]
            elif first.opener in "{[":
                yield from self.turns(first, (*inner, first.key) if first.key else inner)
            else:
                yield self.string_segments(first, (*inner, first.key) if first.key else inner)

    def is_message(self, node: Node) -> bool:
        return node.opener == "{" and is_message({child.key: self.value(child) for child in node.children})

    def turn(self, message: Node) -> list[Segment]:
        role = self.value(message.get("role", "speaker", *SENDER_KEYS))
        name = self.value(message.get("name")) if role.lower() not in TOOL_ROLES else ""
        speaker = re.sub(r"[^\w .'-]", "", name or role)
        said_at = _time_of(self.value(message.get(*TIME_KEYS)))
        content = message.get(*WORDS_KEYS, "parts")
        segments = self.message_segments(content) if content else []
        return [replace(segment, speaker=speaker, role=role, said_at=said_at) for segment in segments]

    def without_machinery(self, node: Node) -> list[Node]:
        """A node's children, less the tool calls among a model's messages and the prompt beside them."""
        messages = node.get("messages", "contents")
        if messages and self.has_model(messages):
            return [child for child in node.children if child.key not in REQUEST_KEYS]
        if self.has_model(node):
            return [child for child in node.children if not self.is_unspoken(child)]
        return node.children

    def has_model(self, node: Node) -> bool:
        return any(self.value(child.get("role")).lower() in ROLES | PROMPT_ROLES for child in node.children)

    def is_unspoken(self, node: Node) -> bool:
        is_thought = self.value(node.get("thought")) == "true"
        return is_thought or bool(UNSPOKEN_TYPE.search(self.value(node.get("type"))))

    def is_short(self, node: Node) -> bool:
        is_flat = node.opener != "{" and not any(child.opener in "{[" for child in node.children)
        is_unnamed_list = node.opener == "[" and not node.key
        return is_flat and node.end - node.start <= MAX_VALUE_LENGTH and not is_unnamed_list

    def records(self, nodes: list[Node]) -> list[list[Node]]:
        """Group nodes so that short values which stand together are one record."""
        runs: list[list[Node]] = []
        for node in nodes:
            fits = runs and node.end - runs[-1][0].start <= MAX_RECORD_LENGTH
            if fits and self.is_short(runs[-1][0]) and self.is_short(node):
                runs[-1].append(node)
            else:
                runs.append([node])
        return runs

    def message_segments(self, content: Node) -> list[Segment]:
        """A message's content is a string, or blocks of which some have text."""
        blocks = content.children if content.opener == "[" else [content]
        texts = (block.get("text") or block for block in blocks if not self.is_unspoken(block))
        return [segment for text in texts if text.opener == '"' for segment in self.string_segments(text, ())]

    def string_segments(self, node: Node, path: Headings) -> list[Segment]:
        """The segments of a string, which may hold Markdown."""
        start, end = (node.start + 1, node.end - 1) if node.opener == '"' else (node.start, node.end)
        decoded = Segment("prose", start, self.text[start:end], is_json=True).decoded()
        segments = []
        for inner in read_turn(decoded.text):
            start, end = decoded.span(inner.start, inner.end)
            headings = (*path, *inner.headings)
            source = self.text[start:end]
            segments.append(replace(inner, start=start, source=source, headings=headings, is_json=True))
        return segments
