"""Who is making the present request."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum


class Rank(IntEnum):
    """How much someone may do in a bank. Each rank may do all that the lower ones may."""

    OUTSIDER = 0
    READER = 1  # pages, mental models, and the passages that they cite
    READ_KEY = 2  # all that the bank knows
    CURATOR = 3
    ADMIN = 4
    SITE_ADMIN = 5


@dataclass(frozen=True)
class Actor:
    name: str  # as rulings and revisions record it
    may_write: bool = True  # whether a request that reads, such as reflect, may also store what it finds
    rank: Rank = Rank.SITE_ADMIN  # in the bank that the request names
    tags: tuple[str, ...] = ()  # it sees only what carries them all

    @property
    def is_reader(self) -> bool:
        return self.rank == Rank.READER

    @property
    def is_admin(self) -> bool:
        return self.rank >= Rank.ADMIN


OWNER = Actor("owner")  # whoever runs a server that has no accounts
acting: ContextVar[Actor] = ContextVar("actor", default=OWNER)


def current_actor() -> Actor:
    return acting.get()


@contextmanager
def acting_as(actor: Actor) -> Iterator[None]:
    token = acting.set(actor)
    try:
        yield
    finally:
        acting.reset(token)
