"""Print the words of the PDF on standard input, with their places: one line of JSON for each page.

This runs as a process of its own, under a cap on memory and time. A small PDF can unpack or repeat its
drawing without end, and PDFium can be neither stopped from Python nor shared between threads.
"""

import ctypes
import json
import math
import resource
import signal
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

MAX_PAGES = 10_000
MAX_PAGE_CHARACTERS = 100_000
MAX_MEMORY = 1024**3
MAX_PAGE_SECONDS = 10  # of processor time
MAX_SECONDS = 300
ENCRYPTED, DAMAGED, TOO_LARGE = 10, 11, 12  # exit codes
LINE_END_HYPHENS = "\x02\ufffe"  # as PDFium gives them
MAX_RULE_WIDTH = 2.5  # points


class Word(NamedTuple):
    """Places are in points. `base` grows down the page."""

    text: str
    left: float
    right: float
    base: float
    size: float
    space: str  # before it: " " if the file has one, "?" if PDFium infers one, else none
    is_struck: bool = False


def main() -> int:
    if sys.platform == "linux":  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        signal.setitimer(signal.ITIMER_PROF, MAX_PAGE_SECONDS)
        pdf = pypdfium2.PdfDocument(sys.stdin.buffer.read())
        if len(pdf) > MAX_PAGES:
            return TOO_LARGE
        for page in pdf:
            signal.setitimer(signal.ITIMER_PROF, MAX_PAGE_SECONDS)
            with closing(page):
                text = page.get_textpage()
                if text.count_chars() > MAX_PAGE_CHARACTERS:
                    return TOO_LARGE
                print(json.dumps([page.get_height(), list(_with_strikes(page, _words(page, text)))]))
    except pypdfium2.PdfiumError as error:
        return ENCRYPTED if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY) else DAMAGED
    except MemoryError:
        return TOO_LARGE
    return 0


def _words(page: Any, text: Any) -> Iterator[Word]:
    """A word ends at a space, a gap, or a change of baseline."""
    word: Word | None = None
    space, top, handle = "", page.get_bbox()[3], text.raw
    box, matrix, x, y = raw.FS_RECTF(), raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    for at in range(text.count_chars()):
        letter = chr(min(raw.FPDFText_GetUnicode(handle, at), sys.maxunicode))
        if letter.isspace():
            space = " " if space == " " or not raw.FPDFText_IsGenerated(handle, at) else "?"
            continue
        letter = "-" if letter in LINE_END_HYPHENS else letter * (letter >= " ")
        raw.FPDFText_GetLooseCharBox(handle, at, box)
        raw.FPDFText_GetCharOrigin(handle, at, x, y)
        if space or not word:
            raw.FPDFText_GetMatrix(handle, at, matrix)
        left, right, base = box.left, box.right, top - y.value
        if abs(matrix.b) > abs(matrix.a):  # the text is turned, as on a landscape page
            left, right, base = (
                (box.bottom, box.top, x.value) if matrix.b > 0 else (-box.top, -box.bottom, -x.value)
            )
        if word and not space and abs(base - word.base) < 0.15 * word.size and _touches(word, left, right):
            word = Word(word.text + letter, min(left, word.left), max(right, word.right), *word[3:])
            continue
        if word:
            yield word
        raw.FPDFText_GetMatrix(handle, at, matrix)
        size = abs(raw.FPDFText_GetFontSize(handle, at)) * math.hypot(matrix.c, matrix.d)
        word, space = Word(letter, left, right, base, size or 1, space), ""
    if word:
        yield word


def _touches(word: Word, left: float, right: float) -> bool:
    return max(left - word.right, word.left - right) < 0.2 * word.size


def _with_strikes(page: Any, words: Iterator[Word]) -> Iterator[Word]:
    """A word is struck if a thin line, or an annotation, runs through the middle of its letters."""
    rules, top = defaultdict(list), page.get_bbox()[3]
    for left, low, right, high in _rules(page):
        rules[round(top - (low + high) / 2)].append((left, right))
    for word in words:
        heights = range(
            math.ceil(word.base - 0.45 * min(word.size, 100)), math.floor(word.base - 0.18 * word.size) + 1
        )
        inset = min(word.size, word.right - word.left) / 3
        crossing = (rule for height in heights for rule in rules.get(height, ()))
        is_struck = any(left <= word.left + inset and word.right - inset <= right for left, right in crossing)
        yield word._replace(is_struck=is_struck)


def _rules(page: Any) -> Iterator[tuple[float, float, float, float]]:
    for path in page.get_objects([raw.FPDF_PAGEOBJ_PATH], max_depth=1):
        left, low, right, high = path.get_bounds()
        if high - low <= MAX_RULE_WIDTH:
            yield left, low, right, high
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        note, quad = raw.FPDFPage_GetAnnot(page, number), raw.FS_QUADPOINTSF()
        is_strike = raw.FPDFAnnot_GetSubtype(note) == raw.FPDF_ANNOT_STRIKEOUT
        for line in range(raw.FPDFAnnot_CountAttachmentPoints(note) if is_strike else 0):
            raw.FPDFAnnot_GetAttachmentPoints(note, line, quad)
            yield quad.x1, quad.y3, quad.x2, quad.y1
        raw.FPDFPage_CloseAnnot(note)


if __name__ == "__main__":
    sys.exit(main())
