"""Answer a question from a bank, and print the quotes behind the answer."""

import argparse
from collections.abc import Iterator
from typing import Any

from django.utils.text import Truncator

from hindsight_web.cli.questions import add_question_arguments, ask

QUOTE_LENGTH = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_question_arguments(parser)


def run(options: argparse.Namespace) -> None:
    ask(options, "/reflect", _lines)


def _lines(reply: dict[str, Any]) -> Iterator[str]:
    yield reply["text"]
    if reply["citations"]:
        yield ""
    for cited in reply["citations"]:
        sources = [f"{quote['document_id']}: “{_brief(quote['quote'])}”" for quote in cited["evidence"]]
        for source in sources or [f"mental model {cited['mental_model_id']}"]:
            yield f"[{cited['number']}] {source}"


def _brief(quote: str) -> str:
    return Truncator(" ".join(quote.split())).chars(QUOTE_LENGTH, truncate="…")
