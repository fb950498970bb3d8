"""Read a PDF as Markdown. Import this only when it is needed: markitdown takes seconds to load."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from io import BytesIO

import pypdfium2
from markitdown import PdfLimits, StreamInfo
from markitdown.converters import PdfConverter
from pdfminer.high_level import extract_text

from banks.errors import Refusal, TooLarge

MOST_CHARACTERS = 5_000_000
PASSES = 3  # markitdown may read each character this often, and counts it each time
LOCKED = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
WORD = re.compile(r"\w+")
WORDS_KEPT = 0.95
BULLET = re.compile(r"^•\s+", re.MULTILINE)
BROKEN_SENTENCE = re.compile(r"(?<=[a-z,])(?<=.{51})\n\n(?=[a-z])")
LIGATURE = re.compile("[\ufb00-\ufb06]")


def as_markdown(data: bytes) -> str:
    """Where markitdown sees a table it keeps the rows, but runs the words of tightly set text together."""
    words = _count_words(data)
    most = PdfLimits(max_total_chars=PASSES * MOST_CHARACTERS)
    text = PdfConverter().convert(BytesIO(data), StreamInfo(), pdf_limits=most).markdown
    if (kept := len(WORD.findall(text))) < WORDS_KEPT * words:
        flowing = extract_text(BytesIO(data))
        text = flowing if kept < WORDS_KEPT * len(WORD.findall(flowing)) else text
    text = BULLET.sub("- ", BROKEN_SENTENCE.sub("\n", text))
    return LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def _count_words(data: bytes) -> int:
    """Count the words, and refuse a PDF at the page that passes the limit, before the slow conversion."""
    words = characters = 0
    for page in _page_texts(data):
        words, characters = words + len(WORD.findall(page)), characters + len(page)
        if characters > MOST_CHARACTERS:
            raise TooLarge(f"A PDF may have at most {MOST_CHARACTERS:,} characters. Split the file.")
    return words


def _page_texts(data: bytes) -> Iterator[str]:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in LOCKED:
            raise Refusal("The PDF is encrypted. Save a copy without a password.") from None
        raise
    with closing(pdf):
        for page in pdf:
            with closing(page):
                yield page.get_textpage().get_text_range()
