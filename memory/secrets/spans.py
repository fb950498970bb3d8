"""What every rule returns."""

from typing import Literal, NamedTuple

Kind = Literal["private_key", "key", "password", "card"]


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
