"""Write a bank's pages to a folder, as Markdown. Run again, it brings the folder up to date."""

import argparse
import hashlib
import os
import re
from pathlib import Path

from banks.errors import Conflict, Refusal
from hindsight_web.cli.client import BankClient, add_server_arguments

LEDGER = ".hindsight-wiki"  # lists what we wrote, so that nothing else is replaced or removed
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
    if edited := write_files(options.folder, files):
        raise Conflict(
            f"{options.folder} is up to date, but for these files, which differ from what was exported "
            f"and are left as they are: {', '.join(edited)}. Move or delete one to get the wiki's text."
        )
    print(f"{options.folder / 'index.md'} lists the pages of {options.bank}.")


def write_files(folder: Path, files: dict[str, str]) -> list[str]:
    """Bring the folder up to date. Returns the names of the files that a person has edited, which stay."""
    written = _read_ledger(folder / LEDGER)
    wanted = {name: _digest(content.encode()) for name, content in files.items()}
    edited = []
    for name in sorted(written.keys() | wanted.keys()):
        if not PLAIN_NAME.fullmatch(name):
            raise Refusal(f"{name!r} is not the name of a page's file.")
        path = folder / name
        if os.path.lexists(path) and not _holds(path, {written.get(name), wanted.get(name)}):
            if name not in written:
                raise Conflict(f"{path} is not from an export. Move it, or choose another folder.")
            edited.append(name)
    folder.mkdir(parents=True, exist_ok=True)
    for name in written.keys() - wanted.keys() - set(edited):
        (folder / name).unlink(missing_ok=True)
    for name in wanted.keys() - set(edited):
        (folder / name).write_bytes(files[name].encode())
    ledger = wanted | {name: written[name] for name in edited}
    (folder / LEDGER).write_text("".join(f"{name} {ledger[name]}\n" for name in sorted(ledger)), "utf-8")
    return edited


def _read_ledger(path: Path) -> dict[str, str]:
    """The digest of each file as it was written. Where it is blank, the file may have been edited."""
    lines = path.read_text("utf-8").splitlines() if path.exists() else []
    return {name: digest for name, _, digest in (line.partition(" ") for line in lines if line)}


def _holds(path: Path, digests: set[str | None]) -> bool:
    return path.is_file() and not path.is_symlink() and _digest(path.read_bytes()) in digests


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
