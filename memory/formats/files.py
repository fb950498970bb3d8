"""Turn a file into an item to retain. Only the bytes given are read: no link in them is followed."""

import json
import re
import unicodedata
import zipfile
from html.parser import HTMLParser
from io import SEEK_END, BytesIO
from pathlib import PurePosixPath
from typing import IO, Any
from xml.parsers import expat

from bs4.dammit import EncodingDetector, UnicodeDammit

from banks.errors import Refusal, TooLarge
from banks.input import limits
from banks.input.fields import UNSTORABLE
from memory.formats import tables
from memory.formats.text_budget import TextBudget
from memory.text.times import stated_date

PLAIN_SUFFIXES = (".md", ".markdown", ".txt")
OFFICE_SUFFIXES = (".docx", ".pptx", ".xlsx")
SUFFIXES = (*PLAIN_SUFFIXES, ".pdf", *OFFICE_SUFFIXES, ".html", ".htm", ".csv", ".tsv", ".json")
LOCKED_OFFICE = bytes.fromhex("d0cf11e0a1b11ae1")  # how both an encrypted file and one from before 2007 begin
SLIDE_MARK = re.compile(r"^<!-- Slide number: \d+ -->$", re.MULTILINE)
OFFICE_TEXT_MEMBER = re.compile(r"word/document\d*\.xml|ppt/slides/[^/]+\.xml")
# Pages that declare these are seldom in them, and browsers do not believe them either.
IGNORED_ENCODINGS = ["iso-8859-1", "utf-16"]
PICTURE = re.compile(r"!\[([^\]\n]*)\]\([^()\s]*\)")


def item_for(name: str, file: IO[bytes]) -> dict[str, Any]:
    """Read a file as an item to retain. A file that states its own date is retained as of that date."""
    check(name, file)
    text = _text_of(_suffix(name), file.read())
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
    if _suffix(name) in OFFICE_SUFFIXES and _unpacked_size(file) > limits.UNPACKED_BYTES:
        raise TooLarge(f"A file may unpack to at most {_megabytes(limits.UNPACKED_BYTES)}.")
    file.seek(0)


def _unpacked_size(file: IO[bytes]) -> int:
    """The size that an archive states. Understating it gains nothing: zipfile reads no further."""
    try:
        with zipfile.ZipFile(file) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        return 0  # its converter will say that it is damaged


def _text_of(suffix: str, data: bytes) -> str:
    if suffix in PLAIN_SUFFIXES:
        return _decode(data)
    if suffix in (".csv", ".tsv"):
        return tables.as_markdown(tables.read_csv(_decode(data)), TextBudget())
    if suffix == ".json":
        return _from_json(_decode(data))
    return PICTURE.sub(r"\1", SLIDE_MARK.sub("", _convert(suffix, data))).strip()


def _decode(data: bytes, declared: str | None = None) -> str:
    """Read bytes by their byte-order mark or declared charset, else as UTF-8, else as Windows-1252."""
    order = [declared or "utf-8", "utf-8", "windows-1252"]
    decoded = UnicodeDammit(data, user_encodings=order, exclude_encodings=IGNORED_ENCODINGS)
    text, is_a_guess = decoded.unicode_markup or "", decoded.detector.chardet_encoding
    if is_a_guess or decoded.contains_replacement_characters or "\0" in text:
        raise Refusal("This is not text in UTF-8 or Windows-1252, or it holds NUL bytes. Save it as UTF-8.")
    return text


def _convert(suffix: str, data: bytes) -> str:
    # Imported here: markitdown loads pandas and every parser, which takes seconds.
    from markitdown import ResourceLimitExceeded

    from memory.formats import pdfs

    try:
        if suffix == ".xlsx":
            return tables.workbook_as_markdown(data)
        if suffix == ".pdf":
            return pdfs.as_markdown(data)
        if suffix in OFFICE_SUFFIXES:
            _check_office_text(data)
            return _markitdown(suffix, data)
        html = _decode(data, EncodingDetector.find_declared_encoding(data, is_html=True))
        HtmlTextCheck().feed(html)
        return _markitdown(suffix, html.encode())
    except ResourceLimitExceeded as error:
        raise TooLarge(f"The file holds too much to be read: {error}") from None
    except Refusal:
        raise
    except Exception as error:  # the parsers of a damaged file fail with errors of every kind
        raise Refusal(f"The file is damaged, or is not really a {suffix} file.") from error


def _check_office_text(data: bytes) -> None:
    """Refuse too much text while it streams past: a converter would first build the whole document."""
    budget = TextBudget()
    with zipfile.ZipFile(BytesIO(data)) as archive:
        for name in filter(OFFICE_TEXT_MEMBER.fullmatch, archive.namelist()):
            parser = expat.ParserCreate()
            parser.CharacterDataHandler = lambda text: budget.spend(text.strip())
            with archive.open(name) as member:
                parser.ParseFile(member)


class HtmlTextCheck(HTMLParser):
    """Refuses too much text while it streams past."""

    def __init__(self) -> None:
        super().__init__()
        self.budget = TextBudget()

    def handle_data(self, data: str) -> None:
        if self.lasttag not in ("script", "style"):
            self.budget.spend(data.strip())


def _markitdown(suffix: str, data: bytes) -> str:
    from markitdown import ArchiveLimits, StreamInfo
    from markitdown.converters import DocxConverter, HtmlConverter, PptxConverter

    converter = {".docx": DocxConverter, ".pptx": PptxConverter}.get(suffix, HtmlConverter)
    converted = converter().convert(
        BytesIO(data),
        StreamInfo(extension=suffix, charset="utf-8"),
        archive_limits=ArchiveLimits(limits.UNPACKED_BYTES, 4 * limits.UNPACKED_BYTES),
        table_infer_header=True,  # Word marks no row as the header
    )
    return converted.markdown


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
