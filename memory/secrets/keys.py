"""Find keys and tokens that their shape gives away. Nothing here uses the network."""

import re
from collections.abc import Iterator
from functools import cache

from django.conf import settings
from kingfisher_sdk import Rules, Scanner

from memory.secrets.spans import Span

WINDOW, OVERLAP = 32_000, 4_000  # some of the catalogue's rules take the square of a text's length
CLOSING_PUNCTUATION = re.compile(
    r"[.,!?)\]>*|]{1,4}(?!\S)"
)  # the catalogue is written for code, not sentences
GAP = r"(?:[\s>]|\\+[rn])"  # between the lines of a key, in a quoted mail or a string too
PRIVATE_KEY = re.compile(
    rf"""-{{4,5}}\ ?BEGIN\ [A-Z0-9 ]{{0,30}}PRIVATE\ KEY(?:\ BLOCK)?\ ?-{{4,5}}
        (?:{GAP}++(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{{0,200}})*+ {GAP}*+
        (?:{GAP}*+[A-Za-z0-9+/=]{{20,}}+)++ (?:{GAP}++[A-Za-z0-9+/=]{{1,19}}+(?={GAP}*+(?:--|=)))*+
        (?:{GAP}*+-{{4,5}}\ ?END\ [A-Z0-9 ]{{0,50}}-{{4,5}})?""",
    re.VERBOSE,
)
# The catalogue wants an exact length, or the other half of a pair. People paste these alone, or cut short.
PREFIXED = re.compile(
    r"""(?<![A-Za-z0-9])(?:
        (?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])
      | (?:sk-|[sr]k_+(?:live|test)_|gh[pousr]_|github_+pat_|glpat-|xox[abeprs]-|whsec_|hsw_|hf_|AIza)
        (?P<rest>[A-Za-z0-9_-]{16,}+)
    )""",
    re.VERBOSE,
)
RANDOM = re.compile(r"[A-Za-z][0-9]+[A-Za-z]|[a-z][A-Z]+[a-z]{1,2}[A-Z]|[0-9]{8}|[A-Za-z]{3}[0-9]{3}")


@cache
def scanner() -> Scanner:
    """Kingfisher's rules. Only its `Validator` contacts a provider, and we never make one."""
    return Scanner(Rules(cache_dir=settings.SECRET_RULES_DIR), base64=False)


def find_private_keys(text: str) -> Iterator[Span]:
    """Each private key, whether or not its last line was pasted."""
    for match in PRIVATE_KEY.finditer(text):
        yield Span(*match.span(), "private_key")


def find_prefixed_keys(text: str) -> Iterator[Span]:
    for match in PREFIXED.finditer(text):
        if not match["rest"] or RANDOM.search(match["rest"]):
            yield Span(*match.span(), "key")


def find_catalogued_keys(text: str) -> Iterator[Span]:
    spaced = CLOSING_PUNCTUATION.sub(lambda match: " " * len(match[0]), text)
    data = spaced.encode("ascii", "replace")  # one byte for each character, so that offsets agree
    for offset in range(0, len(data), WINDOW):
        for found in scanner().scan(data[offset : offset + WINDOW + OVERLAP]):
            # What is not visible is the public half of a pair. Private keys have a rule above.
            if found.visible and found.rule_id != "betterleaks.private-key":
                yield Span(
                    offset + found.location["start_offset"], offset + found.location["end_offset"], "key"
                )
