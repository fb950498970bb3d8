"""Read banks again with today's engine, as after an upgrade. Rulings and pins are kept."""

import argparse
import sys
from collections.abc import Iterator

from rich.console import Console

from banks.input.limits import MAX_LIST_ITEMS
from hindsight_web.cli.client import BankClient, add_server_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("bank", nargs="?", help="the bank's id")
    which.add_argument("--all", action="store_true", help="every bank, one after another")
    add_server_arguments(parser)
    parser.epilog = "With an LLM, this costs as much as retaining everything again."


def run(options: argparse.Namespace) -> None:
    failed = False
    for bank_id in list(_bank_ids(options)) if options.all else [options.bank]:
        bank = BankClient(argparse.Namespace(url=options.url, bank=bank_id))
        with Console(stderr=True, markup=False).status("Reading again"):
            operation_id = bank.call("POST", "/reprocess")["operation_id"]
            error = bank.wait(operation_id) or _wait_for_consolidation(bank)
        failed |= bool(error)
        print(f"{bank_id}: {error or 'read again'}")
    if failed:
        sys.exit(1)


def _bank_ids(options: argparse.Namespace) -> Iterator[str]:
    banks, offset = BankClient(argparse.Namespace(url=options.url, bank="")), 0
    banks.url = banks.url.rstrip("/")
    while listed := banks.call("GET", f"?limit={MAX_LIST_ITEMS}&offset={offset}")["banks"]:
        yield from (bank["bank_id"] for bank in listed)
        offset += len(listed)


def _wait_for_consolidation(bank: BankClient) -> str:
    return bank.wait(bank.call("POST", "/consolidate", {})["operation_id"])
