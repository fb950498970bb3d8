"""People's accounts, their roles in banks, and whether a wiki is public."""

from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import connection, transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from banks.errors import Conflict
from banks.lock import writing
from banks.models import Bank, Membership

HOW_TO_BEGIN = (
    "Create the first admin on the server itself: with the setup link that `hindsight-web up` printed, "
    "or with `hindsight-web admin NAME`."
)


def has_accounts() -> bool:
    return User.objects.exists()


def setup_token() -> str:
    """Return the token that creates the first admin. Every host has the same one."""
    return salted_hmac("first admin", "", algorithm="sha256").hexdigest()[:32]


@transaction.atomic
def create_first_admin(user: User) -> None:
    with connection.cursor() as cursor:
        cursor.execute("LOCK auth_user IN SHARE ROW EXCLUSIVE MODE")  # of two at once, one is first
    if has_accounts():
        raise Conflict("This server already has an admin.")
    user.is_superuser = True
    user.save()


def set_role(bank: Bank, user: User, role: str) -> None:
    """Give a user a role in a bank. A blank role ends the membership."""
    with writing(bank):
        if role:
            Membership.objects.update_or_create(bank=bank, user=user, defaults={"role": role})
        else:
            Membership.objects.filter(bank=bank, user=user).delete()


def set_public(bank: Bank, is_public: bool) -> None:
    with writing(bank):
        Bank.objects.filter(pk=bank.pk).update(is_public=is_public)


def drop_ended_sessions() -> None:
    Session.objects.filter(expire_date__lt=timezone.now()).delete()
