"""Fill a new data folder, or an empty database, from a backup."""

import argparse
from pathlib import Path

from django.db import connection

from banks.errors import Conflict
from hindsight_web.embedded import dumps
from hindsight_web.startup import database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path)


def run(options: argparse.Namespace) -> None:
    with options.file.open("rb") as file, database(migrated=False):
        if connection.introspection.table_names():
            raise Conflict("the database is not empty. Restore into a new HINDSIGHT_DATA_DIR or database.")
        dumps.restore(file)
    print("The server is restored. Start it with `hindsight-web up`.")
