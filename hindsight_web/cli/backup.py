"""Write the whole server, with its accounts and keys, to one file. The server may go on running."""

import argparse
from pathlib import Path

from hindsight_web.cli.files import replacing
from hindsight_web.embedded import dumps
from hindsight_web.startup import database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path)


def run(options: argparse.Namespace) -> None:
    with database(migrated=False), replacing(options.file) as file:  # as it is: this may precede an upgrade
        dumps.dump(file)
    print(f"{options.file} holds the whole server.")
