"""Turn a document, a web page or a spreadsheet into Markdown."""

import re
import zipfile
from html.parser import HTMLParser
from io import BytesIO
from pathlib import PurePosixPath
from xml.parsers import expat

from bs4.dammit import EncodingDetector

from banks.errors import Refusal, TooLarge
from banks.input import limits
from memory.formats import tables
from memory.formats.decoding import decode
from memory.formats.text_budget import TextBudget

PLAIN_SUFFIXES = (".md", ".markdown", ".txt")
OFFICE_SUFFIXES = (".docx", ".pptx", ".xlsx")
SUFFIXES = (*PLAIN_SUFFIXES, ".pdf", *OFFICE_SUFFIXES, ".html", ".htm", ".csv", ".tsv")
SLIDE_MARK = re.compile(r"^<!-- Slide number: \d+ -->$", re.MULTILINE)
OFFICE_TEXT_MEMBER = re.compile(r"word/document\d*\.xml|ppt/slides/[^/]+\.xml")
PICTURE = re.compile(r"!\[([^\]\n]*)\]\([^()\s]*\)")


def as_markdown(name: str, data: bytes) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix in PLAIN_SUFFIXES:
        return decode(data)
    if suffix in (".csv", ".tsv"):
        return tables.as_markdown(tables.read_csv(decode(data)), TextBudget())
    return PICTURE.sub(r"\1", SLIDE_MARK.sub("", _convert(suffix, data))).strip()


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
        html = decode(data, EncodingDetector.find_declared_encoding(data, is_html=True))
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
