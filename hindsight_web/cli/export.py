"""Write a whole bank to one archive."""

import argparse
from pathlib import Path

from hindsight_web.cli.files import replacing
from hindsight_web.startup import database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bank")
    parser.add_argument("file", type=Path)


def run(options: argparse.Namespace) -> None:
    with database(), replacing(options.file) as file:
        from banks.access.audit import record_command
        from banks.banks import find_bank
        from hindsight_web.transfer.packing import pack

        manifest = pack(find_bank(options.bank), file, with_history=True)
        record_command("export", options.bank)
    print(f"{options.file} holds {options.bank}: {sum(manifest.rows.values()):,} rows.")
