"""Who is making the present request."""

from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Actor:
    name: str  # as rulings and revisions record it
    may_write: bool = True


OWNER = Actor("owner")  # whoever runs a server that has no accounts
acting: ContextVar[Actor] = ContextVar("actor", default=OWNER)


def current_actor() -> Actor:
    return acting.get()
