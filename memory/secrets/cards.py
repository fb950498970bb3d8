"""Find payment cards: their numbers and their security codes."""

import re
from collections.abc import Iterator

from memory.secrets.spans import Span

NUMBER = re.compile(
    r"""(?=[0-9])(?<![\w+/#-])(?<![0-9][.,])
        (?: [0-9]{13,19}
          | [0-9]{4}([ .-])(?:[0-9]{6}\1[0-9]{4,5}|[0-9]{4}\1[0-9]{4}\1[0-9]{3,4}) )
        (?!\w|[.-][0-9])""",
    re.VERBOSE,
)
ISSUED = re.compile(  # Visa, Mastercard, Discover, UnionPay and JCB; American Express; Diners Club
    r"(?=\d{16}$)(?:4|5[1-5]|2[2-7]|6011|62|64[4-9]|65|35)|(?=\d{15}$)3[47]|(?=\d{14}$)3[068]"
)
# Of these, the last before a number says what it is.
LABEL = re.compile(
    r"""(?<![a-z])(?:
        (?P<card>(?:credit)?cards?(?:[ _-]?(?:number|no))?|cc|visa(?!\ appl)|mastercard|amex|maestro)
      | orders?|invoices?|tracking|ref(?:erence)?|serial|imei|isbn|ids?|tickets?|account|iban|parcel
    )(?![a-z])""",
    re.VERBOSE | re.IGNORECASE,
)
LABEL_DISTANCE = 30
SECURITY_CODE = re.compile(
    r"(?<![a-z])(?:cv[vc]2?(?: code)?|security code)(?: is)?[\s\"'*:=]{1,6}([0-9]{3,4})\b", re.IGNORECASE
)


def find_cards(text: str) -> Iterator[Span]:
    """One number in ten passes the checksum by chance, and a card may be mistyped: so a label counts too."""
    for match in NUMBER.finditer(text):
        digits = re.sub(r"\D", "", match[0])
        labels = list(LABEL.finditer(text, max(0, match.start() - LABEL_DISTANCE), match.start()))
        is_issued, is_valid = bool(ISSUED.match(digits)), _passes_luhn(digits)
        if labels and labels[-1]["card"]:
            is_card = is_issued or is_valid
        else:
            names_it = labels and not re.search(
                r"[,;]|\b(?:with|on|to|by)\b", text[labels[-1].end() : match.start()]
            )
            is_card = is_issued and is_valid and not names_it
        if is_card:
            yield Span(*match.span(), "card")
    for match in SECURITY_CODE.finditer(text):
        yield Span(*match.span(1), "card")


def _passes_luhn(digits: str) -> bool:
    weighted = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return sum(number // 10 + number % 10 for number in weighted) % 10 == 0
