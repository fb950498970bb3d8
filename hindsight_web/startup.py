"""What must hold before the server starts, or a command uses the database."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection

from hindsight_web import broker, environment
from hindsight_web.embedded import StartupError, services

MIGRATION_LOCK = 0x48535700


@contextmanager
def database(*, migrated: bool = True) -> Iterator[None]:
    """Use the running server's services, or start them for as long as the block lasts."""
    django.setup()
    with nullcontext() if services.are_running() else services.running():
        try:
            if migrated:
                migrate()
            yield
        finally:
            connection.close()


def migrate() -> None:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])  # hosts may start together
        call_command("migrate", verbosity=0, skip_checks=False)
    except DatabaseError as error:
        cause = " ".join(str(error).split())
        raise StartupError(f"cannot prepare the database: {cause}. Check HINDSIGHT_DATABASE_URL.") from error
    finally:
        connection.close()  # which frees the lock


def check_port() -> None:
    family = socket.AF_INET6 if ":" in environment.HOST else socket.AF_INET
    try:
        socket.create_server((environment.HOST, environment.PORT), family=family).close()
    except OSError as error:
        raise StartupError(
            f"cannot listen on port {environment.PORT} of {environment.HOST}: "
            f"{str(error.strerror).partition(' (')[0].lower()}. Set HINDSIGHT_PORT or HINDSIGHT_HOST."
        ) from error


def check_broker() -> None:
    if cause := broker.why_unreachable(settings.REDIS_URL):
        remedy = "Check HINDSIGHT_REDIS_URL" if environment.REDIS_URL else f"See {services.REDIS_LOG}"
        raise StartupError(f"Redis does not answer: {cause}. {remedy}.")


def check_host() -> None:
    """Refuse to listen beyond this machine while there is no account."""
    from banks.access.accounts import has_accounts
    from hindsight_web.access.identity import is_loopback

    if not (is_loopback(environment.HOST) or has_accounts()):
        raise StartupError(
            f"will not listen on {environment.HOST} with no account. Create one: `hindsight-web admin NAME`."
        )


def check_may_serve() -> None:
    from banks.models import Bank
    from memory.index.reembedding import check_vectors
    from memory.secrets import holding

    check_host()
    check_vectors()
    for bank in Bank.objects.filter(awaits_secret_search=True):  # after an upgrade, before anything is shown
        holding.follow_setting(bank)
    connection.close()
