"""Turn a file's bytes into text."""

from bs4.dammit import UnicodeDammit

from banks.errors import Refusal

# Pages that declare these are seldom in them, and browsers do not believe them either.
IGNORED_ENCODINGS = ["iso-8859-1", "utf-16"]


def decode(data: bytes, declared: str | None = None) -> str:
    """Read bytes by their byte-order mark or declared charset, else as UTF-8, else as Windows-1252."""
    order = [declared or "utf-8", "utf-8", "windows-1252"]
    decoded = UnicodeDammit(data, user_encodings=order, exclude_encodings=IGNORED_ENCODINGS)
    text, is_a_guess = decoded.unicode_markup or "", decoded.detector.chardet_encoding
    if is_a_guess or decoded.contains_replacement_characters or "\0" in text:
        raise Refusal("This is not text in UTF-8 or Windows-1252, or it holds NUL bytes. Save it as UTF-8.")
    return text
