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

MAX_CHARACTERS = 5_000_000
READS_PER_CHARACTER = 3  # markitdown may read each character this often, and counts it each time
ENCRYPTION_ERRORS = (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
WORD = re.compile(r"\w+")
MIN_WORDS_KEPT_RATIO = 0.95
BULLET = re.compile(r"^•\s+", re.MULTILINE)
BROKEN_SENTENCE = re.compile(r"(?<=[a-z,])(?<=.{51})\n\n(?=[a-z])")
LIGATURE = re.compile("[\ufb00-\ufb06]")


def as_markdown(data: bytes) -> str:
    """A PDF's text. markitdown keeps tables, but where it runs words together, plain text is used."""
    words = _count_words(data)
    limits = PdfLimits(max_total_chars=READS_PER_CHARACTER * MAX_CHARACTERS)
    text = PdfConverter().convert(BytesIO(data), StreamInfo(), pdf_limits=limits).markdown
    if (kept := len(WORD.findall(text))) < MIN_WORDS_KEPT_RATIO * words:
        plain = extract_text(BytesIO(data))
        text = plain if kept < MIN_WORDS_KEPT_RATIO * len(WORD.findall(plain)) else text
    text = BULLET.sub("- ", BROKEN_SENTENCE.sub("\n", text))
    return LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)


def _count_words(data: bytes) -> int:
    """Count the words, and refuse a PDF at the page that passes the limit, before the slow conversion."""
    words = characters = 0
    for page in _page_texts(data):
        words, characters = words + len(WORD.findall(page)), characters + len(page)
        if characters > MAX_CHARACTERS:
            raise TooLarge(f"A PDF may have at most {MAX_CHARACTERS:,} characters. Split the file.")
    return words


def _page_texts(data: bytes) -> Iterator[str]:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in ENCRYPTION_ERRORS:
            raise Refusal("The PDF is encrypted. Save a copy without a password.") from None
        raise
    with closing(pdf):
        for page in pdf:
            with closing(page):
                yield page.get_textpage().get_text_range()
