"""Turn a file's bytes into text."""

import re

from bs4.dammit import EncodingDetector, UnicodeDammit

from banks.errors import Refusal

# Pages that declare these are seldom in them, and browsers do not believe them either.
IGNORED_ENCODINGS = ["iso-8859-1", "utf-16"]
# Browsers read each of these names as the wider encoding that replaced it.
WIDER_ENCODINGS = {
    **dict.fromkeys(["gb2312", "gbk", "x-gbk"], "gb18030"),
    **dict.fromkeys(["shift_jis", "shift-jis", "x-sjis", "windows-31j"], "cp932"),
    **dict.fromkeys(["euc-kr", "ks_c_5601-1987"], "cp949"),
    **dict.fromkeys(["tis-620", "windows-874"], "cp874"),
    **dict.fromkeys(["latin1", "latin-1", "iso8859-1", "utf-16le", "utf-16be", "unicode"], "utf-8"),
    "iso-8859-9": "cp1254",
    "iso-8859-8-i": "iso-8859-8",
    "big5": "big5hkscs",
}
HEAD_BYTES = 50_000  # styles and scripts may stand before the declaration


def decode_page(data: bytes) -> str:
    head = re.sub(rb"<!--(?:(?!<!--).)*?-->", b"", data[:HEAD_BYTES], flags=re.DOTALL)
    declared = EncodingDetector.find_declared_encoding(head, is_html=True, search_entire_document=True) or ""
    return decode(data, WIDER_ENCODINGS.get(declared.strip(), declared))


def decode(data: bytes, declared: str | None = None) -> str:
    """Read bytes by their byte-order mark or declared charset, else as UTF-8, else as Windows-1252."""
    order = [declared or "utf-8", "utf-8", "windows-1252"]
    decoded = UnicodeDammit(data, user_encodings=order, exclude_encodings=IGNORED_ENCODINGS)
    text, is_a_guess = decoded.unicode_markup or "", decoded.detector.chardet_encoding
    if is_a_guess or decoded.contains_replacement_characters or "\0" in text:
        raise Refusal("This is not text in UTF-8 or Windows-1252, or it holds NUL bytes. Save it as UTF-8.")
    return text
