"""Who is making the present request."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum


class Rank(IntEnum):
    """How much someone may do in a bank. Each rank may do all that the lower ones may."""

    OUTSIDER = 0
    PUBLIC = 1  # anyone, in a public wiki: pages, mental models, and the passages that they cite
    READER = 2  # also their history, flags and questions
    READ_KEY = 3  # all that the bank knows
    CURATOR = 4
    ADMIN = 5
    SITE_ADMIN = 6


@dataclass(frozen=True)
class Actor:
    name: str  # as rulings and revisions record it
    may_write: bool = True  # whether a request that reads, such as reflect, may also store what it finds
    rank: Rank = Rank.SITE_ADMIN  # in the bank that the request names
    tags: tuple[str, ...] = ()  # it sees only what carries them all

    @property
    def is_reader(self) -> bool:
        """Whether they see the wiki and nothing else."""
        return self.rank in (Rank.PUBLIC, Rank.READER)

    @property
    def is_member(self) -> bool:
        return self.rank >= Rank.READER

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
