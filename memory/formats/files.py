"""Turn a file into items to retain. Only the bytes given are read: no link in them is followed."""

import json
import re
import unicodedata
import zipfile
from contextlib import suppress
from datetime import datetime
from io import SEEK_END, BytesIO
from pathlib import PurePosixPath
from typing import IO, Any

from banks.errors import Refusal, TooLarge
from banks.input import limits
from banks.input.fields import UNSTORABLE
from memory.formats import documents, records, stamps, tables
from memory.formats.chats import captions, detection, mail
from memory.formats.chats.messages import Conversation
from memory.formats.decoding import decode
from memory.formats.text_budget import TextBudget
from memory.text.times import stated_date

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
CAPTION_SUFFIXES = (".vtt", ".srt")
SUFFIXES = (*documents.SUFFIXES, *JSON_SUFFIXES, ".eml", ".mbox", *CAPTION_SUFFIXES, ".zip")
DAY_IN_NAME = re.compile(r"(?<!\d)(20\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")
LOG_OPENED = re.compile(r"--- Log opened \w+ (.+)")  # by irssi
NEXT_VALUE = re.compile(r"\S")
ZIP_MEMBER_MARK = b"PK\x01\x02"
LOCKED_OFFICE = bytes.fromhex("d0cf11e0a1b11ae1")  # how both an encrypted file and one from before 2007 begin


def read_items(
    name: str, data: bytes, date_order: stamps.DateOrder | None = None
) -> tuple[list[dict[str, Any]], list[str]]:
    """A file's items, which are one for each conversation of an export, and warnings about them."""
    if (conversations := _conversations(name, data)) is not None:
        return items_of(name, conversations), [text for each in conversations for text in each.warnings]
    item = item_for(name, BytesIO(data))
    warning = stamps.unclear_dates(item["content"])
    if warning and date_order:
        item["content"], warning = stamps.with_clear_dates(item["content"], date_order), ""
    item["timestamp"] = _first_time(item["content"]) or item["timestamp"]
    return [item], [warning] if warning else []


def item_for(name: str, file: IO[bytes]) -> dict[str, Any]:
    """Read a file that is one document. If it states its own date, it is retained as of that date."""
    check(name, file)
    text = _tidied(_text_of(name, file.read()))
    if not text.strip():
        scan = "The PDF holds no text. If it is a scan, run OCR on it."
        raise Refusal(scan if suffix_of(name) == ".pdf" else "The file holds no text.")
    date = stated_date(text)
    metadata = {"file_name": PurePosixPath(name).name}
    return {
        "content": text,
        "document_id": name,
        "timestamp": date and date.isoformat(),
        "metadata": metadata,
    }


def items_of(name: str, conversations: list[Conversation]) -> list[dict[str, Any]]:
    """An item for each of a file's conversations in which something is said."""
    items, file_name = {}, PurePosixPath(name).name
    for number, conversation in enumerate(conversations, 1):
        if text := _tidied(conversation.transcript()):
            key = conversation.key or (number if len(conversations) > 1 else "")
            title = _tidied(conversation.title)
            items[key] = {
                "content": text,
                "document_id": f"{name}/{key}" if key else name,
                "timestamp": _first_time(text) or _day_in(file_name),
                "metadata": {"file_name": file_name} | ({"title": title} if title else {}),
            }
    return list(items.values())


def _conversations(name: str, data: bytes) -> list[Conversation] | None:
    suffix = suffix_of(name)
    if suffix == ".eml":
        return [mail.read_mail(data)]
    if suffix == ".mbox":
        return mail.read_mailbox(data)
    if suffix in CAPTION_SUFFIXES:
        return [captions.read_captions(re.sub(r"\r\n?", "\n", decode(data)))]
    return detection.read_export(decode(data)) if suffix in (*JSON_SUFFIXES, ".txt", ".md") else None


def _tidied(text: str) -> str:
    text = unicodedata.normalize("NFC", re.sub(r"\r\n?|\f", "\n", text))
    return TextBudget().spend(UNSTORABLE.sub("", text))


def _first_time(text: str) -> str | None:
    """When a chat began. A document that only has a stamped line or two near its top is no chat."""
    if opened := LOG_OPENED.match(text):
        with suppress(ValueError):
            return datetime.strptime(opened[1], "%b %d %H:%M:%S %Y").isoformat()
    found = stamps.find_stamps(text)
    opens_with_it = found and not text[: found[0].match.start()].strip().partition("\n")[2]
    return found[0].time.isoformat() if opens_with_it and found[0].time else None


def _day_in(file_name: str) -> str | None:
    """The day of a meeting, which Zoom and Teams write only into the name of its transcript."""
    if day := DAY_IN_NAME.search(file_name):
        with suppress(ValueError):
            return datetime(int(day[1]), int(day[3]), int(day[4])).isoformat()
    return None


def check(name: str, file: IO[bytes]) -> None:
    """Refuse what can be refused without reading the file."""
    check_size(name, file)
    if suffix_of(name) not in SUFFIXES:
        raise Refusal(f"This kind of file cannot be read. These can: {', '.join(SUFFIXES)}.")
    start = file.read(len(LOCKED_OFFICE))
    file.seek(0)
    if not start:
        raise Refusal("The file is empty.")
    if start == LOCKED_OFFICE:
        raise Refusal(
            "The file is encrypted, or in an Office format from before 2007. Save a plain, new copy."
        )


def check_size(name: str, file: IO[bytes]) -> None:
    if file.seek(0, SEEK_END) > limits.FILE_BYTES:
        raise TooLarge(f"A file may be at most {megabytes(limits.FILE_BYTES)}.")
    if unpacked_size(name, file) > limits.UNPACKED_BYTES:
        raise TooLarge(f"A file may unpack to at most {megabytes(limits.UNPACKED_BYTES)}.")
    file.seek(0)


def unpacked_size(name: str, file: IO[bytes]) -> int:
    """The size that an archive states. Understating it gains nothing: we read no further."""
    if suffix_of(name) not in (*documents.OFFICE_SUFFIXES, ".zip"):
        return 0
    file.seek(0)
    if file.read().count(ZIP_MEMBER_MARK) > limits.ARCHIVE_FILES:  # before zipfile makes an object for each
        raise TooLarge(f"A zip may hold at most {limits.ARCHIVE_FILES:,} files.")
    try:
        with zipfile.ZipFile(file) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return 0  # its reader will say that it is damaged


def _text_of(name: str, data: bytes) -> str:
    if suffix_of(name) in JSON_SUFFIXES:
        return _from_json(decode(data))
    return documents.as_markdown(name, data)


def _from_json(text: str) -> str:
    """JSON or JSON Lines as Markdown tables and lists. A chat stays as it is, since retain reads it."""
    parsed, has_messages = TextBudget(), False

    def counted(record: dict[str, Any]) -> dict[str, Any]:
        nonlocal has_messages
        has_messages |= records.is_message(record)
        parsed.spend(" ".join(field for field in record.values() if isinstance(field, str)))
        return record

    decoder, values, place = json.JSONDecoder(parse_float=str, parse_int=str, object_hook=counted), [], 0
    with detection.naming_faults():
        while start := NEXT_VALUE.search(text, place):
            value, place = decoder.raw_decode(text, start.start())
            values.append(value)
        if has_messages:
            return text
        return tables.data_as_markdown(values[0] if len(values) == 1 else values, TextBudget())


def suffix_of(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def megabytes(size: int) -> str:
    return f"{size // limits.MEGABYTE} MB"
