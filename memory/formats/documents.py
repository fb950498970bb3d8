"""Turn a document, a web page or a spreadsheet into Markdown."""

from pathlib import PurePosixPath

from banks.errors import Refusal
from memory.formats import exports, pdfs, plain_texts, tables
from memory.formats.decoding import decode, decode_page
from memory.formats.delimited import read_csv
from memory.formats.text_budget import TextBudget
from memory.text.rendering import literal

MARKDOWN_SUFFIXES = (".md", ".markdown")
OFFICE_SUFFIXES = (".docx", ".pptx", ".xlsx")
SUFFIXES = (*MARKDOWN_SUFFIXES, ".txt", ".rst", ".pdf", *OFFICE_SUFFIXES, ".html", ".htm", ".csv", ".tsv")


def as_markdown(name: str, data: bytes) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".txt":
        return plain_texts.as_markdown(decode(data))
    if suffix in MARKDOWN_SUFFIXES:
        return exports.titled_note(name, decode(data))
    if suffix in (".csv", ".tsv"):
        rows = (list(map(literal, row)) for row in read_csv(decode(data)))
        return exports.titled_database(name, tables.as_markdown(rows, TextBudget()))
    try:
        return _convert(suffix, data).rstrip().lstrip("\n")
    except Refusal:
        raise
    except Exception as error:  # the parsers of a damaged file fail with errors of every kind
        raise Refusal(f"The file is damaged, or is not really a {suffix} file.") from error


def _convert(suffix: str, data: bytes) -> str:
    # Imported here, since their parsers are slow to load and most processes read no file.
    from memory.formats import restructured_text, sheets, slides, web_pages, word

    if suffix == ".rst":
        return restructured_text.as_markdown(decode(data))
    if suffix in (".html", ".htm"):
        return web_pages.as_markdown(decode_page(data), is_page=True)
    return {".pdf": pdfs, ".docx": word, ".pptx": slides, ".xlsx": sheets}[suffix].as_markdown(data)
