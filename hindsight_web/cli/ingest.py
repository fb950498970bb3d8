"""Retain files and folders. Run again, it sends only what changed."""

import argparse
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from banks.errors import NotFound, Refusal
from banks.input.limits import MAX_LIST_ITEMS
from hindsight_web.cli.client import BankClient, add_server_arguments
from memory.formats import files

HIDDEN = (".", "~$")  # Office keeps a ~$ file beside each one that is open


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bank", help="the bank's id; it is created if need be")
    parser.add_argument("paths", metavar="path", nargs="+", type=Path, help="a file, or a folder to search")
    parser.add_argument(
        "--tag",
        action="append",
        default=[],
        dest="tags",
        help="a tag for every file; repeatable. With none, a document keeps its tags",
    )
    add_server_arguments(parser)


def run(options: argparse.Namespace) -> None:
    bank = BankClient(options)
    found = _documents(options.paths)
    stored = dict(_stored(bank))
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    sent, failed = {}, 0
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:
        for document_id, path in progress.track(found.items(), description="Sending"):
            try:
                with path.open("rb") as file:
                    item = files.item_for(document_id, file)
                item |= {"tags": options.tags or None, "metadata": {"file_name": path.name}}
                digest, tags = stored.get(document_id, ("", []))
                if digest != _digest(item["content"]) or (options.tags and set(options.tags) != set(tags)):
                    reply = bank.call("POST", "/memories", {"items": [item], "async": True})
                    sent[path] = reply["operation_id"]
            except (Refusal, OSError) as error:
                failed += 1
                console.print(f"{path}: {error}")
        unchanged = len(found) - len(sent) - failed
        for path, operation_id in progress.track(list(sent.items()), description="Reading") if sent else ():
            if error_message := bank.wait(operation_id):
                failed += 1
                console.print(f"{path}: {error_message}")
    print(f"{len(found) - unchanged - failed} retained, {unchanged} unchanged, {failed} failed")
    sys.exit(1 if failed else 0)


def _documents(paths: list[Path]) -> dict[str, Path]:
    """A document's id is its path from the folder given, that folder's name included, wherever we run."""
    found: dict[str, Path] = {}
    for given in paths:
        if not given.exists():
            raise Refusal(f"{given} does not exist.")
        root = given.resolve()
        for path in sorted(_files_in(root)) if root.is_dir() else [root]:
            document_id = path.relative_to(root.parent).as_posix()
            if found.setdefault(document_id, path) != path:
                raise Refusal(
                    f"{found[document_id]} and {path} would be one document. Give a folder that holds both."
                )
    if not found:
        raise Refusal(f"Found no file to retain. These kinds are read: {', '.join(files.SUFFIXES)}.")
    return found


def _files_in(folder: Path) -> Iterator[Path]:
    for path in folder.rglob("*"):
        is_hidden = any(name.startswith(HIDDEN) for name in path.relative_to(folder).parts)
        if path.is_file() and path.suffix.lower() in files.SUFFIXES and not is_hidden:
            yield path


def _stored(bank: BankClient) -> Iterator[tuple[str, Any]]:
    offset = 0
    try:
        while items := bank.call("GET", f"/documents?limit={MAX_LIST_ITEMS}&offset={offset}")["items"]:
            read = [item for item in items if item["is_extracted"]]
            yield from ((item["id"], (item["content_hash"], item["tags"])) for item in read)
            offset += len(items)
    except NotFound:
        return  # a new bank


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
