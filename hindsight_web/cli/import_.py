"""Make a new bank from an archive."""

import argparse
from pathlib import Path

from hindsight_web.embedded import downloads
from hindsight_web.startup import database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument("bank", nargs="?", help="its id (default: the one that it had)")


def run(options: argparse.Namespace) -> None:
    with options.file.open("rb") as file, database():
        from banks.access.audit import record_command
        from hindsight_web.transfer.unpacking import unpack
        from memory.index.reembedding import check_vectors

        downloads.fetch_models()
        check_vectors()
        bank, manifest = unpack(file, options.bank)
        record_command("import", bank.public_id)
    print(f"{bank.public_id} is restored: {sum(manifest.rows.values()):,} rows.")
