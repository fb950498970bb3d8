"""Copy a bank into a new one."""

import argparse
from tempfile import TemporaryFile

from hindsight_web.startup import database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bank")
    parser.add_argument("copy", help="the new bank's id")


def run(options: argparse.Namespace) -> None:
    with database(), TemporaryFile() as file:
        from banks.access.audit import record_command
        from banks.banks import find_bank
        from hindsight_web.transfer.packing import pack
        from hindsight_web.transfer.unpacking import unpack

        pack(find_bank(options.bank), file, with_history=False)
        unpack(file, options.copy)
        record_command("clone", options.bank, copy=options.copy)
    print(f"{options.copy} is a copy of {options.bank}.")
