"""Create an API key, and print it. It cannot be shown again."""

import argparse

import pydantic

from banks.errors import Refusal
from hindsight_web.startup import database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="the agent that will use it")
    parser.add_argument("--access", choices=["read", "write", "admin"], default="read")
    parser.add_argument("--bank", dest="banks", action="append", metavar="ID", help="may be repeated")
    parser.add_argument(
        "--prefix", dest="prefixes", action="append", metavar="START", help="'' is every bank"
    )
    parser.add_argument(
        "--tag", dest="tags", action="append", metavar="TAG", help="only what has all of these"
    )
    parser.add_argument("--days", type=int, help="until it expires")


def run(options: argparse.Namespace) -> None:
    with database():
        from banks.access.accounts import HOW_TO_BEGIN, has_accounts
        from banks.access.audit import record_command
        from banks.access.keys import NewKey, create_key

        if not has_accounts():
            raise Refusal(f"a server with no account takes no keys. {HOW_TO_BEGIN}")
        try:
            key, secret = create_key(NewKey.model_validate(vars(options)))
        except pydantic.ValidationError as invalid:
            raise Refusal(invalid.errors()[0]["msg"].removeprefix("Value error, ")) from invalid
        record_command("key", key=key.pk, hint=key.hint, access=key.access)
    print(secret)
