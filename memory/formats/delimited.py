"""Read the rows of a CSV or TSV file."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import islice

from banks.errors import Refusal

DELIMITERS = "\t;,|"  # the earlier wins a tie: a comma is the likeliest to be part of a value
EXCEL_HINT = re.compile(r'\A"?sep=(.)"?\s*?\n')
FENCE = re.compile(r"\A```\w*|```\s*\Z")  # around a table that was copied from a chat
LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|.+")
ROWS_SAMPLED = 100
SAMPLE_LENGTH = 100_000


def read_csv(text: str) -> Iterator[list[str]]:
    text = FENCE.sub("", text)
    hint = EXCEL_HINT.match(text)
    text = EXCEL_HINT.sub("\n", text)
    delimiter = hint[1] if hint else max(DELIMITERS, key=lambda mark: _regularity(text, mark))
    lines = (match[0] for match in LINE.finditer(text))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 0
    try:
        for row in reader:
            yield row
            line = reader.line_num
    except csv.Error as error:
        raise Refusal(
            f"The row at line {line + 1} cannot be read ({error}). Check its quotation marks."
        ) from None


def _regularity(text: str, delimiter: str) -> int:
    """How many rows agree on a number of columns. A title above the header misleads csv.Sniffer."""
    rows = csv.reader(StringIO(text[:SAMPLE_LENGTH], newline=""), delimiter=delimiter, skipinitialspace=True)
    return max(Counter(len(row) for row in islice(rows, ROWS_SAMPLED) if len(row) > 1).values(), default=0)
