"""Bring the rows of an older archive up to date, with the statements that migrate a database."""

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from banks.models import Bank

# For each version of archives, the last migration of each app that its rows have been through.
LAST_MIGRATIONS = {1: [("banks", "0001_initial"), ("memory", "0002_initial"), ("knowledge", "0001_initial")]}


def upgrade(bank: Bank, version: int) -> None:
    """Run, on this bank's rows, the `backfill` of each migration that is newer than the archive."""
    if version not in LAST_MIGRATIONS:
        return
    graph = MigrationLoader(None).graph
    done = {step for last in LAST_MIGRATIONS[version] for step in graph.forwards_plan(last)}
    steps = dict.fromkeys(step for leaf in graph.leaf_nodes() for step in graph.forwards_plan(leaf))
    with connection.cursor() as cursor:
        for step in steps:
            backfill = None if step in done else getattr(graph.nodes[step], "backfill", None)
            if callable(backfill):
                backfill(bank.pk)
            elif backfill:
                cursor.execute(backfill, {"bank": bank.pk})
