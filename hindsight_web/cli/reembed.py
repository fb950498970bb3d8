"""Embed every memory again, after a change of HINDSIGHT_EMBEDDING_MODEL. It resumes if interrupted."""

import argparse

from rich.console import Console

from hindsight_web.embedded import downloads
from hindsight_web.startup import database


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Stop every server first: one that runs would go on using the old model."


def run(options: argparse.Namespace) -> None:
    done = 0
    with database():
        from memory.index.reembedding import reembed_all

        downloads.fetch_models()
        with Console(stderr=True).status("Re-embedding") as status:
            for count in reembed_all():
                done += count
                status.update(f"Re-embedding: {done:,} memories")
    print(f"{done:,} memories are re-embedded.")
