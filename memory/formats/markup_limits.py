"""Refuse too much markup while it streams past: a converter would first build all of it in memory."""

import zipfile
from collections.abc import Callable
from io import BytesIO
from xml.parsers import expat

from banks.errors import Refusal, TooLarge
from banks.input import limits
from memory.formats.text_budget import TextBudget

MAX_TAGS = 500_000
MAX_WORKBOOK_TAGS = 2_000_000  # outside its sheets: each text of its cells takes two
MAX_ATTRIBUTES = 2_000_000
MAX_XML_BYTES = 100 * limits.MEGABYTE
XML_OPENINGS = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # what may stand before the first "<"


def check_page(html: str) -> None:
    if html.count("<") - html.count("</") > MAX_TAGS:
        raise TooLarge(f"A page may have at most {MAX_TAGS:,} tags. Split the file.")


def check_office(
    data: bytes, max_tags: int = MAX_TAGS, is_streamed: Callable[[str], object] = lambda _: False
) -> None:
    """Count the XML in a package, whatever its members are called, apart from those that are streamed."""
    tags, attributes, size, budget = 0, 0, 0, TextBudget()
    with zipfile.ZipFile(BytesIO(data)) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:
                piece = file.read(limits.MEGABYTE)
                if piece.lstrip(XML_OPENINGS)[:1] not in b"<" or is_streamed(member.filename):
                    continue
                parser = new_parser()
                parser.CharacterDataHandler = lambda text: budget.spend(text.strip())
                while piece:
                    tags += piece.count(b"<") - piece.count(b"</")
                    attributes += piece.count(b"=")
                    size += len(piece)
                    if tags > max_tags or attributes > MAX_ATTRIBUTES or size > MAX_XML_BYTES:
                        raise TooLarge(
                            f"This kind of file may have at most {max_tags:,} tags, {MAX_ATTRIBUTES:,}"
                            f" attributes and {MAX_XML_BYTES // limits.MEGABYTE} MB of XML. Split the file."
                        )
                    if member.filename.startswith(("word/document", "ppt/slides/")):
                        parser.Parse(piece)
                    piece = file.read(limits.MEGABYTE)


def new_parser() -> "expat.XMLParserType":
    def refuse(*_: object) -> None:
        raise Refusal("The file's XML declares entities, which Office never does. Save a new copy.")

    parser = expat.ParserCreate()
    parser.buffer_text, parser.EntityDeclHandler = True, refuse
    return parser
