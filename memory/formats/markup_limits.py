"""Refuse too much markup while it streams past: a converter would first build all of it in memory."""

import zipfile
from collections.abc import Callable
from io import BytesIO
from xml.parsers import expat

from banks.errors import Refusal, TooLarge
from banks.input import limits
from memory.formats.text_budget import TextBudget

MAX_PAGE_TAGS = 500_000
MAX_OFFICE_TAGS = 1_500_000  # with their attributes
MAX_XML_BYTES = 100 * limits.MEGABYTE
XML_OPENINGS = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # what may stand before the first "<"


def check_page(html: str) -> None:
    if html.count("<") - html.count("</") > MAX_PAGE_TAGS:
        raise TooLarge(f"A page may have at most {MAX_PAGE_TAGS:,} tags. Split the file.")


def check_office(data: bytes, is_streamed: Callable[[str], bool] = lambda _: False) -> None:
    """Count the XML in a package, whatever its members are called, apart from those that are streamed."""
    tags, size, budget = 0, 0, TextBudget()
    with zipfile.ZipFile(BytesIO(data)) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                piece = file.read(limits.MEGABYTE)
                if piece.lstrip(XML_OPENINGS)[:1] not in b"<" or is_streamed(member.filename):
                    continue
                parser = new_parser()
                parser.CharacterDataHandler = lambda text: budget.spend(text.strip())
                while piece:
                    tags += piece.count(b"<") - piece.count(b"</") + piece.count(b"=")
                    size += len(piece)
                    _check_totals(tags, size)
                    if member.filename.startswith(("word/document", "ppt/slides/")):
                        parser.Parse(piece)
                    piece = file.read(limits.MEGABYTE)


def _check_totals(tags: int, size: int) -> None:
    if tags > MAX_OFFICE_TAGS or size > MAX_XML_BYTES:
        most = f"{MAX_OFFICE_TAGS:,} tags and attributes, in {MAX_XML_BYTES // limits.MEGABYTE} MB of XML"
        raise TooLarge(f"An Office file may have at most {most}. Split the file.")


def new_parser() -> "expat.XMLParserType":
    def refuse(*_: object) -> None:
        raise Refusal("The file's XML declares entities, which Office never does. Save a new copy.")

    parser = expat.ParserCreate()
    parser.buffer_text, parser.EntityDeclHandler = True, refuse
    return parser
