"""Read chats with an assistant: ChatGPT's and Claude's exports, and the session logs of coding agents."""

import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import BaseModel

from memory.formats.chats.messages import Conversation, Message
from memory.formats.harness import without_harness_text

# These stand beside conversations.json. chat.html says all of it again.
SIDE_FILES = frozenset(
    """chat.html user.json users.json user_settings.json message_feedback.json model_comparisons.json
    shared_conversations.json export_manifest.json""".split()
)
SPEAKERS = {"user": "user", "human": "user", "assistant": "assistant"}
TEXT_BLOCKS = ("text", "input_text", "output_text", "audio_transcription")
# ChatGPT sets a citation or a widget between characters of private use. One that names a thing keeps it.
WIDGET = re.compile(
    '\ue200(?:entity\ue202\\["[^"]*", ?"([^"]*)")?[^\ue200\ue201]*\ue201|【[^【】†]*†[^【】]*】'
)


class Author(BaseModel):
    role: str


class ChatGptMessage(BaseModel):
    author: Author
    create_time: datetime | None = None
    content: dict[str, Any] = {}
    recipient: str | None = None
    metadata: dict[str, Any] | None = None

    @property
    def is_shown(self) -> bool:
        is_hidden = (self.metadata or {}).get("is_visually_hidden_from_conversation")
        is_text = self.content.get("content_type", "text") in ("text", "multimodal_text")
        return is_text and self.recipient in (None, "all") and not is_hidden


class ChatGptNode(BaseModel):
    message: ChatGptMessage | None = None
    parent: str | None = None


class ChatGptChat(BaseModel):
    id: str | None = None
    conversation_id: str | None = None
    title: str | None = None
    create_time: datetime | None = None
    current_node: str | None = None
    mapping: dict[str, ChatGptNode]


class ClaudeMessage(BaseModel):
    uuid: str = ""
    parent_message_uuid: str | None = None
    sender: str
    created_at: datetime | None = None
    text: str | None = None
    content: list[Any] | None = None


class ClaudeChat(BaseModel):
    uuid: str = ""
    name: str | None = None
    created_at: datetime | None = None
    current_leaf_message_uuid: str | None = None
    chat_messages: list[ClaudeMessage]


class LogEntry(BaseModel):
    """A line of a session's log. Claude Code has the message under `message`, and Codex under `payload`."""

    timestamp: datetime | None = None
    message: dict[str, Any] | None = None
    payload: dict[str, Any] | None = None
    isMeta: bool = False
    isSidechain: bool = False
    isCompactSummary: bool = False


def is_chat(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    is_chatgpt = isinstance(record.get("mapping"), dict) and bool({"current_node", "create_time"} & {*record})
    return is_chatgpt or ("chat_messages" in record and "uuid" in record)


def is_logged_message(record: Any) -> bool:
    inner = record.get("message") or record.get("payload") if isinstance(record, dict) else None
    return isinstance(inner, dict) and inner.get("role") in ("user", "assistant") and "content" in inner


def read_chat(record: Any) -> Conversation:
    if isinstance(record, dict) and "chat_messages" in record:
        return _read_claude(ClaudeChat.model_validate(record))
    return _read_chatgpt(ChatGptChat.model_validate(record))


def read_log(records: Iterable[Any]) -> Conversation:
    said = []
    for entry in map(LogEntry.model_validate, filter(is_logged_message, records)):
        if not (entry.isMeta or entry.isSidechain or entry.isCompactSummary):
            message = entry.message or entry.payload or {}
            said.append((message["role"], _text_of(message["content"]), entry.timestamp))
    return Conversation([_messages(said, None)])


def _read_chatgpt(chat: ChatGptChat) -> Conversation:
    branch = _kept_branch({key: node.parent for key, node in chat.mapping.items()}, chat.current_node)
    said = [
        (message.author.role, WIDGET.sub(r"\1", _text_of(message.content.get("parts"))), message.create_time)
        for key in branch
        if (message := chat.mapping[key].message) and message.is_shown
    ]
    key = chat.conversation_id or chat.id or ""
    return Conversation([_messages(said, chat.create_time)], key, chat.title or "")


def _read_claude(chat: ClaudeChat) -> Conversation:
    kept = chat.chat_messages
    if any(message.parent_message_uuid for message in kept):  # older exports have no branches
        by_id = {message.uuid: message for message in kept}
        newest = max(reversed(kept), key=lambda message: (message.created_at or datetime.max).isoformat())
        parents = {key: message.parent_message_uuid for key, message in by_id.items()}
        kept = [by_id[key] for key in _kept_branch(parents, chat.current_leaf_message_uuid or newest.uuid)]
    said = [(each.sender, _text_of(each.content or each.text), each.created_at) for each in kept]
    return Conversation([_messages(said, chat.created_at)], chat.uuid, chat.name or "")


def _kept_branch(parents: Mapping[str, str | None], leaf: str | None) -> list[str]:
    """The way from the first message to this one. What was edited or tried again lies off it."""
    branch: dict[str, None] = {}
    key = leaf if leaf in parents else next(reversed(list(parents)), None)
    while key is not None and key in parents and key not in branch:
        branch[key] = None
        key = parents[key]
    return list(reversed(branch))


def _text_of(content: Any) -> str:
    """The words of a string or of blocks, without reasoning, tool calls, their results and pictures."""
    texts = []
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict) and block.get("type", block.get("content_type")) in TEXT_BLOCKS:
            block = block.get("text")
        if isinstance(block, str):
            texts.append(without_harness_text(block))
    return "\n\n".join(texts)


def _messages(said: list[tuple[str, str, datetime | None]], time: datetime | None) -> list[Message]:
    """A message with no time of its own has that of the one before."""
    messages = []
    for role, text, own_time in said:
        time = own_time or time
        if role in SPEAKERS:
            stamp = time.replace(tzinfo=time.tzinfo or UTC) if time else timedelta()
            messages.append(Message(SPEAKERS[role], text, stamp))
    return messages
