"""Print the memories that bear on a query, the best first, each with its sources."""

import argparse
from collections.abc import Iterator
from typing import Any

from hindsight_web.cli.questions import add_question_arguments, ask

TYPES = ["world", "experience", "observation", "opinion"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_question_arguments(parser)
    parser.add_argument("--type", dest="types", action="append", choices=TYPES, help="repeatable")
    parser.add_argument("--as-of", metavar="TIME", help="what held then, such as 2025-06-01")
    parser.add_argument(
        "--max-tokens", type=int, default=300, metavar="N", help="how much to print (default: %(default)s)"
    )


def run(options: argparse.Namespace) -> None:
    ask(
        options,
        "/memories/recall",
        _lines,
        types=options.types,
        as_of=options.as_of,
        max_tokens=options.max_tokens,
        prefer_observations=True,  # or a person reads each thing twice
    )


def _lines(reply: dict[str, Any]) -> Iterator[str]:
    for number, memory in enumerate(reply["results"], 1):
        until = f", held until {memory['valid_until'][:10]}" if memory.get("valid_until") else ""
        documents = ", ".join(dict.fromkeys(quote["document_id"] for quote in memory["evidence"]))
        yield f"{number}. {' '.join(memory['text'].split())}"
        yield f"   {memory['type']}{until}; {documents}"
    if not reply["results"]:
        yield "Nothing was found."
