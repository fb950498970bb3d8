"""Turn a file into an item to retain."""

from pathlib import PurePosixPath
from typing import IO, Any

from charset_normalizer import from_bytes

from banks import limits
from banks.errors import Refusal, TooLarge
from memory.times import stated_date

SUFFIXES = (".md", ".markdown", ".txt")


def item_for(name: str, file: IO[bytes]) -> dict[str, Any]:
    """A file that states its own date is retained as of that date."""
    if PurePosixPath(name).suffix.lower() not in SUFFIXES:
        raise Refusal(f"This kind of file cannot be read. These can: {', '.join(SUFFIXES)}.")
    data = file.read(limits.JSON_BYTES + 1)
    if len(data) > limits.JSON_BYTES:
        raise TooLarge(f"A text file may be at most {limits.JSON_BYTES // limits.MEGABYTE} MB.")
    decoded = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise Refusal("This is not text in UTF-8, UTF-16 or Windows-1252.")
    if not text.strip():
        raise Refusal("The file is empty.")
    date = stated_date(text)
    return {"content": text, "document_id": name, "timestamp": date and date.isoformat()}
