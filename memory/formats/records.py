"""Read JSON and JSON Lines as segments: chat messages as turns, anything else as records."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from banks.input import limits
from memory.formats.conversations import as_conversation
from memory.formats.markdown import LONGEST_CONTEXT, read_markdown
from memory.text.segments import Segment

TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\]]|[^\s,:{}\[\]"\ufeff]+')
LONGEST_VALUE = 200  # characters; a longer string is read as prose, and a longer list item by item
LONGEST_RECORD = 500
NAMING_KEYS = ("name", "title", "id")

Path = tuple[str, ...]


@dataclass
class Node:
    """A JSON value and its place in the text, which the json module does not tell."""

    start: int
    end: int
    mark: str  # its first character
    key: str = ""
    key_start: int | None = None
    children: list["Node"] = field(default_factory=list)

    def get(self, *keys: str) -> "Node | None":
        return next((child for key in keys for child in self.children if child.key == key), None)


def read_json(text: str) -> list[Segment] | None:
    """None when the text is not JSON."""
    root = _parse(text) if _is_json(text.lstrip("\ufeff").strip()) else None
    return as_conversation(list(Records(text).turns(root, ()))) if root else None


def _is_json(text: str) -> bool:
    def parses(piece: str) -> bool:
        try:
            return piece.lstrip().startswith(("{", "[")) and json.loads(piece) is not None
        except (ValueError, RecursionError):
            return False

    return parses(text) or all(parses(line) for line in text.split("\n") if line.strip())


def _parse(text: str) -> Node | None:
    stack = [Node(0, len(text), "[")]
    key: re.Match[str] | None = None
    for token in TOKEN.finditer(text):
        if token[0] in "}]":
            stack.pop().end = token.end()
        elif stack[-1].mark == "{" and key is None:
            key = token
        else:
            node = Node(*token.span(), token[0][0])
            if key:
                node.key, node.key_start, key = Records.words(key[0]), key.start(), None
            stack[-1].children.append(node)
            if node.mark in "{[":
                stack.append(node)
            if len(stack) > limits.NESTING:
                return None
    return stack[0]


@dataclass(frozen=True)
class Records:
    text: str

    @staticmethod
    def words(literal: str) -> str:
        return Segment("field", 0, literal[:LONGEST_CONTEXT], is_json=True).plain().text

    def value(self, node: Node | None) -> str:
        return self.words(self.text[node.start : node.end]) if node and node.mark not in "{[" else ""

    def turns(self, node: Node, path: Path) -> Iterator[list[Segment]]:
        role, content = self.value(node.get("role", "speaker")), node.get("content", "text", "parts")
        if role and content:
            name = self.value(node.get("name")) if role != "tool" else ""
            speaker = re.sub(r"[^\w .'-]", "", name or role)
            yield [replace(each, speaker=speaker, role=role) for each in self.said(content)]
            return
        naming = node.get(*NAMING_KEYS)
        inner = (*path, name) if (name := self.value(naming)) else path
        for run in self.runs(node.children):
            first = run[0]
            if self.is_short(first):
                start = first.start if first.key_start is None else first.key_start
                headings = path if naming in run else inner
                yield [Segment("field", start, self.text[start : run[-1].end], headings, is_json=True)]
            elif first.mark in "{[":
                yield from self.turns(first, (*inner, first.key) if first.key else inner)
            else:
                yield self.prose(first, (*inner, first.key) if first.key else inner)

    def is_short(self, node: Node) -> bool:
        is_flat = node.mark != "{" and not any(child.mark in "{[" for child in node.children)
        return is_flat and node.end - node.start <= LONGEST_VALUE and not (node.mark == "[" and not node.key)

    def runs(self, nodes: list[Node]) -> list[list[Node]]:
        """Short values that stand together are one record."""
        runs: list[list[Node]] = []
        for node in nodes:
            last = runs[-1][0] if runs else None
            if (
                last
                and node.end - last.start <= LONGEST_RECORD
                and self.is_short(last)
                and self.is_short(node)
            ):
                runs[-1].append(node)
            else:
                runs.append([node])
        return runs

    def said(self, content: Node) -> list[Segment]:
        """A message's content is a string, or blocks of which some have text."""
        blocks = content.children if content.mark == "[" else [content]
        texts = (block.get("text") or block for block in blocks)
        return [segment for each in texts if each.mark == '"' for segment in self.prose(each, ())]

    def prose(self, node: Node, path: Path) -> list[Segment]:
        """A string may hold Markdown."""
        start, end = (node.start + 1, node.end - 1) if node.mark == '"' else (node.start, node.end)
        decoded = Segment("prose", start, self.text[start:end], is_json=True).decoded()
        segments = []
        for each in read_markdown(decoded.text):
            start, end = decoded.span(each.start, each.end)
            headings = (*path, *each.headings)
            segments.append(
                replace(each, start=start, source=self.text[start:end], headings=headings, is_json=True)
            )
        return segments
