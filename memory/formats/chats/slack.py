"""Read a Slack export: a folder for each channel, with a file of messages for each day."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import BaseModel, Field

from memory.formats.chats.messages import Conversation, Message, plain_name

USER_LISTS = ("users.json", "org_users.json")
CHANNEL_LISTS = ("channels.json", "groups.json", "dms.json", "mpims.json")
LISTS = (*USER_LISTS, *CHANNEL_LISTS, "integration_logs.json", "canvases.json", "file_conversations.json")
# Every other subtype is a notice: a join, a new topic, a pin, a bot's post, the record of an edit.
SPOKEN_SUBTYPES = (None, "thread_broadcast", "reply_broadcast", "file_share", "me_message")
SLACKBOT = "USLACKBOT"
CODE = re.compile(r"(```[^`]*```|`[^`\n]+`)")
REFERENCE = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
EMOJI = re.compile(r"(?<![\w:])(?::(?:[a-z][a-z\d_+'-]{0,60}|[+-]1|100):){1,20}(?![\w:])")
EMPHASIS = re.compile(r"(?<![\w*~/])([*_~])(?=\S)([^*_~\n]{1,500})(?<=\S)\1(?![\w*~])")
# A mention that opens a message addresses someone, unless it is the subject: "@Ann is on call".
ADDRESS = re.compile(
    r"\A(<@[^<>]+>):? +(?=(?:(?:can|could|would|will|did|do|are|have) )?(?:i|we|you)\b|[A-Z]"
    r"|(?:please|the|it|this|that|what|when|where|who|why|how)\b)"
)
QUOTATION = re.compile(r"^(?:&gt;)+ ?(\S.*)", re.MULTILINE)
BULLET = re.compile(r"^( *)[•◦▪]\ufe0e? ", re.MULTILINE)


class Profile(BaseModel):
    real_name: str | None = None
    display_name: str | None = None
    name: str | None = None


class User(Profile):
    id: str
    profile: Profile = Profile()
    is_bot: bool | None = False
    tz: str | None = None

    @property
    def full_name(self) -> str:
        names = self.profile.real_name, self.real_name, self.profile.display_name, self.profile.name
        return plain_name(next(filter(None, names), self.name or self.id))

    @property
    def zone(self) -> tzinfo:
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            return ZoneInfo(self.tz or "UTC")
        return UTC


class Channel(BaseModel):
    id: str
    name: str | None = None
    members: list[str] | None = None


class Post(BaseModel):
    ts: float = Field(ge=0, lt=1e11)
    thread_ts: float | None = None
    subtype: str | None = None
    user: str | None = None
    user_profile: Profile | None = None
    bot_id: str | None = None
    text: str | None = None


def is_post(record: Any) -> bool:
    return isinstance(record, dict) and record.get("type") == "message" and "ts" in record


@dataclass
class Workspace:
    """What an export's lists say. With none, names come from the profiles that messages carry."""

    users: dict[str, User] = field(default_factory=dict)
    channels: dict[str, Channel] = field(default_factory=dict)
    fault: str = ""  # why a list could not be read

    def add_list(self, name: str, records: Iterable[Any]) -> None:
        if name in USER_LISTS:
            self.users |= {user.id: user for user in map(User.model_validate, records)}
        else:
            self.channels |= {channel.id: channel for channel in map(Channel.model_validate, records)}

    def read_channel(self, folder: str, days: dict[str, list[Post]]) -> dict[str, Conversation]:
        """A conversation for each day's file. A reply stands with its thread, on the day that began it."""
        for post in (post for posts in days.values() for post in posts):
            if post.user and post.user_profile and not post.bot_id:
                self.users.setdefault(post.user, User(id=post.user, profile=post.user_profile))
        threads: dict[str, dict[float, list[Message]]] = {day: defaultdict(list) for day in days}
        first_days: dict[float, str] = {}
        by_time = {post.ts: (day, post) for day, posts in days.items() for post in posts}
        said: set[str] = set()
        latest_thread = between_threads = 0.0
        for _, (day, post) in sorted(by_time.items()):
            if self._is_spoken(post):
                text = _without_repeats(post.text or "", said)
                if post.thread_ts and post.thread_ts not in first_days:
                    latest_thread = post.ts
                elif not post.thread_ts and between_threads <= latest_thread:
                    between_threads = post.ts
                began = first_days.setdefault(post.thread_ts, day) if post.thread_ts else day
                threads[began][post.thread_ts or between_threads].append(self._message(post, text))
        return {
            day: Conversation(list(found.values()), title=self._title(folder, day))
            for day, found in threads.items()
        }

    def _is_spoken(self, post: Post) -> bool:
        user = self.users.get(post.user or "")
        is_bot = user.is_bot if user else post.bot_id  # a person may post through an app
        return post.subtype in SPOKEN_SUBTYPES and post.user not in (None, SLACKBOT) and not is_bot

    def _message(self, post: Post, text: str) -> Message:
        """Its time is in its writer's zone, from which their "yesterday" counts."""
        user = self._user(post.user or "")
        pieces = CODE.split(ADDRESS.sub(r"\1, ", text))
        text = "".join(
            _as_code(piece) if number % 2 else self._as_markdown(piece) for number, piece in enumerate(pieces)
        )
        text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        if post.subtype == "me_message":
            text = f"{user.full_name} {text}"
        return Message(user.full_name, text, datetime.fromtimestamp(post.ts, user.zone))

    def _user(self, user_id: str, label: str | None = None) -> User:
        return self.users.get(user_id) or User(id=user_id, name=label)

    def _as_markdown(self, text: str) -> str:
        text = QUOTATION.sub(r"Quoting: “\1”\n", text)  # it is not what its writer holds
        text = EMPHASIS.sub(lambda match: f"~~{match[2]}~~" if match[1] == "~" else match[2], text)
        return REFERENCE.sub(self._readable, BULLET.sub(r"\1- ", EMOJI.sub("", text)))

    def _readable(self, reference: re.Match[str]) -> str:
        target, label = reference.groups()
        if target.startswith("@"):
            return self._user(target[1:], label).full_name
        if target.startswith("#"):
            channel = self.channels.get(target[1:])
            return f"#{(channel and channel.name) or label or target[1:]}"
        if target.startswith("!"):  # a group or a date has a label; "here" and "channel" only ring a bell
            return label or ""
        address = re.sub(r"^(?:mailto|tel):", "", target)
        return label or address if not label or address.endswith(label) else f"[{label}]({target})"

    def _title(self, folder: str, day: str) -> str:
        direct = self.channels.get(folder)  # the folder of direct messages is named by their id
        members = [self._user(member).full_name for member in direct.members or []] if direct else []
        name = " and ".join(members) or (folder and f"#{folder}")
        return ", ".join(filter(None, [name, day])) if name else ""


def _without_repeats(text: str, said: set[str]) -> str:
    """A message without its quotations of lines that were said before. Its own lines are added to those."""
    lines = [(line, line.removeprefix("&gt;").strip(" •◦")) for line in text.split("\n")]
    kept = [line for line, words in lines if not (line.startswith("&gt;") and words in said)]
    said.update(words for _, words in lines)
    return "\n".join(kept)


def _as_code(piece: str) -> str:
    piece = REFERENCE.sub(lambda link: link[2] or link[1], piece)
    return "\n```\n{}\n```\n".format(piece[3:-3].strip("\n")) if piece.startswith("```") else piece
