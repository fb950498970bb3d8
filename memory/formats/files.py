"""Turn a file into an item to retain. Only the bytes given are read: no link in them is followed."""

import json
import re
import unicodedata
import zipfile
from io import SEEK_END
from pathlib import PurePosixPath
from typing import IO, Any

from banks.errors import Refusal, TooLarge
from banks.input import limits
from banks.input.fields import UNSTORABLE
from memory.formats import documents, tables
from memory.formats.decoding import decode
from memory.formats.text_budget import TextBudget
from memory.text.times import stated_date

SUFFIXES = (*documents.SUFFIXES, ".json")
LOCKED_OFFICE = bytes.fromhex("d0cf11e0a1b11ae1")  # how both an encrypted file and one from before 2007 begin


def item_for(name: str, file: IO[bytes]) -> dict[str, Any]:
    """Read a file as an item to retain. A file that states its own date is retained as of that date."""
    check(name, file)
    text = _text_of(name, file.read())
    text = unicodedata.normalize("NFC", re.sub(r"\r\n?|\f", "\n", text))
    text = UNSTORABLE.sub("", text)
    TextBudget().spend(text)
    if not text.strip():
        scan = "The PDF holds no text. If it is a scan, run OCR on it."
        raise Refusal(scan if _suffix(name) == ".pdf" else "The file holds no text.")
    date = stated_date(text)
    return {"content": text, "document_id": name, "timestamp": date and date.isoformat()}


def check(name: str, file: IO[bytes]) -> None:
    """Refuse what can be refused without reading the file."""
    check_size(name, file)
    if _suffix(name) not in SUFFIXES:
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
        raise TooLarge(f"A file may be at most {_megabytes(limits.FILE_BYTES)}.")
    if _suffix(name) in documents.OFFICE_SUFFIXES and _unpacked_size(file) > limits.UNPACKED_BYTES:
        raise TooLarge(f"A file may unpack to at most {_megabytes(limits.UNPACKED_BYTES)}.")
    file.seek(0)


def _unpacked_size(file: IO[bytes]) -> int:
    """The size that an archive states. Understating it gains nothing: zipfile reads no further."""
    try:
        with zipfile.ZipFile(file) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return 0  # its converter will say that it is damaged


def _text_of(name: str, data: bytes) -> str:
    if _suffix(name) == ".json":
        return _from_json(decode(data))
    return documents.as_markdown(name, data)


def _from_json(text: str) -> str:
    """JSON as Markdown tables and lists. Chat messages stay as they are, since retain reads them."""
    parsed = TextBudget()

    def counted(record: dict[str, Any]) -> dict[str, Any]:
        parsed.spend(" ".join(field for field in record.values() if isinstance(field, str)))
        return record

    try:
        value = json.loads(text, parse_float=str, parse_int=str, object_hook=counted)
        messages = value.get("messages", [value]) if isinstance(value, dict) else value
        if isinstance(messages, list) and messages and all(map(_is_message, messages)):
            return text
        return tables.data_as_markdown(value, TextBudget())
    except json.JSONDecodeError as error:
        raise Refusal(f"This is not valid JSON: see line {error.lineno}, column {error.colno}.") from None
    except RecursionError:
        raise Refusal(f"JSON may be nested at most {limits.NESTING} deep.") from None


def _is_message(value: Any) -> bool:
    return isinstance(value, dict) and "role" in value and ("content" in value or "tool_calls" in value)


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _megabytes(size: int) -> str:
    return f"{size // limits.MEGABYTE} MB"
