"""Write a bank's pages to a folder, as Markdown. Run again, it brings the folder up to date."""

import argparse
import os
import re
from pathlib import Path

from banks.errors import Conflict, Refusal
from hindsight_web.cli.client import BankClient, add_server_arguments

LEDGER = ".hindsight-wiki"  # names the files that we wrote, so that no others are replaced or removed
PLAIN_NAME = re.compile(r"[\w-][\w.-]*\.md")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bank")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--history", action="store_true", help="also write each page's earlier revisions")
    add_server_arguments(parser)


def run(options: argparse.Namespace) -> None:
    exported = BankClient(options).call("GET", "/knowledge-base/export")["files"]
    files = {
        file["path"]: file["content"]
        for file in exported
        if options.history or not file["path"].endswith(".log.md")
    }
    write_files(options.folder, files)
    print(f"{options.folder / 'index.md'} lists the pages of {options.bank}.")


def write_files(folder: Path, files: dict[str, str]) -> None:
    ledger = folder / LEDGER
    ours = set(ledger.read_text(encoding="utf-8").split()) if ledger.exists() else set()
    for name in sorted(ours | files.keys()):
        if not PLAIN_NAME.fullmatch(name):
            raise Refusal(f"{name!r} is not the name of a page's file.")
        if name not in ours and os.path.lexists(folder / name):
            raise Conflict(f"{folder / name} is not from an export. Move it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in ours - files.keys():
        (folder / name).unlink(missing_ok=True)
    ledger.write_text("".join(f"{name}\n" for name in sorted(files)), encoding="utf-8")
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
