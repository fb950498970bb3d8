"""Refusals that any entrance can show as they are: each message names its cause."""


class Refusal(Exception):
    """A request that cannot be carried out."""

    status = 400


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Unavailable(Refusal):
    """Work that failed for a reason outside the request, and may succeed later."""

    status = 503
