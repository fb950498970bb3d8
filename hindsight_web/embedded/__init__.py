"""What lets one command run everything: downloads, PostgreSQL and Redis, and child processes."""


class StartupError(Exception):
    """Something that the operator must put right, said in one line."""
