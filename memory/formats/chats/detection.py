"""Tell which export a text is, by what it holds, and have it read."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from pydantic import ValidationError

from banks.errors import Refusal
from banks.input import limits
from memory.formats.chats import assistants, captions, mail, slack
from memory.formats.chats.messages import Conversation

OPENS_RECORDS = re.compile(r"\s*+(?:\[\s*+)?\{")
BETWEEN_RECORDS = re.compile(r"\s*,?\s*")
# Any other JSON is not parsed here.
TELLING_KEY = re.compile(r'"(?:ts|mapping|chat_messages|message|payload)"\s*:')
LOG_LINES_PROBED = 50  # a session's log opens with its settings


def read_export(text: str) -> list[Conversation] | None:
    """The conversations of an export. None if it is no export, or one that retain reads as it stands."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if captions.are_captions(text):
        return [captions.read_captions(text)]
    if mail.is_mailbox(text):
        return mail.read_mailbox(text.encode("utf-8-sig"))
    if mail.is_mail(text):
        return [mail.read_mail(text.encode("utf-8-sig"))]
    if not (OPENS_RECORDS.match(text) and TELLING_KEY.search(text)):
        return None
    first = first_record(text)
    with naming_faults():
        if slack.is_post(first):
            return list(slack.Workspace().read_channel("", {"": read_posts(text)}).values())
        if assistants.is_chat(first):
            return [assistants.read_chat(record) for record in records_in(text)]
        if _is_session_log(text):
            return [assistants.read_log(records_in(text))]
    return None


def read_posts(text: str) -> list[slack.Post]:
    return [slack.Post.model_validate(record) for record in records_in(text) if slack.is_post(record)]


def first_record(text: str) -> Any:
    with suppress(json.JSONDecodeError, RecursionError):
        return next(records_in(text), None)
    return None


def _is_session_log(text: str) -> bool:
    with suppress(json.JSONDecodeError, RecursionError):
        return any(map(assistants.is_logged_message, islice(records_in(text), LOG_LINES_PROBED)))
    return False


def records_in(text: str) -> Iterator[Any]:
    """The values of a JSON list or of JSON Lines, one at a time: all at once, they fill the memory."""
    opening = re.match(r"\s*(\[\s*)?", text)
    assert opening is not None
    decoder, place, end = json.JSONDecoder(), opening.end(), len(text.rstrip())
    if opening[1] and text[end - 1] == "]":
        end -= 1
    while place < end:
        record, place = decoder.raw_decode(text, place)
        yield record
        place = BETWEEN_RECORDS.match(text, place).end()  # type: ignore[union-attr]


@contextmanager
def naming_faults() -> Iterator[None]:
    """Refuse JSON that does not parse, or has not the shape of its export, and say where."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise Refusal(f"This is not valid JSON: see line {error.lineno}, column {error.colno}.") from None
    except RecursionError:
        raise Refusal(f"JSON may be nested at most {limits.NESTING} deep.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))[:200] or "a record"
        raise Refusal(f"The export is damaged at {place}: {problem['msg']}.") from None
