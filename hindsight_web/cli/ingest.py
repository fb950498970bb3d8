"""Retain files and folders. Run again, it sends only what changed."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from time import sleep
from typing import Any
from urllib.parse import quote

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from banks.errors import NotFound, Refusal
from banks.input.limits import MAX_LIST_ITEMS, MEGABYTE
from hindsight_web.cli.client import BankClient, add_server_arguments
from hindsight_web.cli.sources import Sources, Version
from hindsight_web.embedded import StartupError
from memory.formats.folders import ReadFile
from memory.sync.plan import Item, Plan, StoredDocument, make_plan

WATCH_SECONDS = 1
RETRY_SECONDS = 15
ITEMS_PER_REQUEST = 25
CONTROLS = dict.fromkeys(
    [*range(32), *range(127, 160)], "\ufffd"
)  # a file's name must not steer the terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("bank", help="the bank's id; it is created if need be")
    parser.add_argument("paths", metavar="path", nargs="+", type=Path, help="a file, a zip, or a folder")
    parser.add_argument(
        "--tag",
        action="append",
        default=[],
        dest="tags",
        help="a tag for every file; repeatable. With none, a document keeps its tags",
    )
    parser.add_argument("--prune", action="store_true", help="retire the documents whose files have gone")
    parser.add_argument(
        "--force", action="store_true", help="prune even if most of a folder's files have gone"
    )
    parser.add_argument("--date-order", choices=["dmy", "mdy"], help="for a chat whose dates do not show it")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--dry-run", action="store_true", help="show what would be done, and change nothing")
    mode.add_argument("--watch", action="store_true", help="go on, and send each change until Ctrl-C")
    add_server_arguments(parser)


def run(options: argparse.Namespace) -> None:
    ingest, sources = Ingest(BankClient(options), options), Sources.find(options.paths)
    state = sources.state()
    failures = ingest.run(sources)
    if not options.watch:
        sys.exit(1 if failures else 0)
    _watch(ingest, state)


def _watch(ingest: "Ingest", sent: dict[str, Version]) -> None:
    """Send each change once the files have stopped changing. A fault is told, and tried again."""
    seen = sent
    while True:
        sleep(WATCH_SECONDS)
        try:
            sources = Sources.find(ingest.options.paths)
            before, seen = seen, sources.state()
            if seen == before != sent:
                ingest.run(sources)
                sent = seen
        except (Refusal, StartupError, OSError) as error:
            print(f"hindsight-web: {error}", file=sys.stderr, flush=True)
            sleep(RETRY_SECONDS)


@dataclass
class Ingest:
    bank: BankClient
    options: argparse.Namespace
    known: dict[Version, ReadFile] = field(default_factory=dict)
    told: set[str] = field(default_factory=set)  # the files that were listed as skipped
    counts: Counter[str] = field(default_factory=Counter)
    console: Console = field(
        default_factory=lambda: Console(
            stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True
        )
    )

    def run(self, sources: Sources) -> int:
        """Bring the bank in step with the files, and count the failures."""
        self.counts.clear()
        rows = dict(self.stored_rows())
        stored = {
            name: StoredDocument(row["content_hash"], "file_name" in row["document_metadata"])
            for name, row in rows.items()
        }
        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        with Progress(*columns, console=self.console, transient=True) as progress:
            read = sources.read(self.options.date_order, self.known)
            files = [
                self.told_of(file) for file in progress.track(read, len(sources.paths), description="Reading")
            ]
            masks = bool(rows) and self.bank.call("GET", "/config")["config"]["redact_secrets"]
            plan = make_plan(sources.roots, files, stored, self.stored_text, masks_secrets=masks)
            for file in files:
                for warning in dict.fromkeys(file.warnings):
                    self.say(f"warning {file.name}: {warning}")
            if plan.doubts and self.options.prune and not self.options.force:
                raise Refusal(
                    f"{' '.join(plan.doubts)} Nothing was changed. If it is the right folder, add --force."
                )
            self.rename(plan)
            wanted = [item for name, item in plan.items.items() if not self.is_current(plan, name, rows)]
            self.counts["unchanged"] = len(plan.items.keys() - plan.renamed - {*map(_id_of, wanted)})
            self.send(plan, wanted, progress)
            self.prune(plan)
        print(self.summary(plan), flush=True)
        if self.counts["retained"] and not self.options.dry_run:
            self.tell_of_suggestions()
        return self.counts["failed"]

    def tell_of_suggestions(self) -> None:
        """Readers reach only pages, and a new file gets none by itself."""
        with suppress(Refusal):  # the key may not see them
            if count := len(self.bank.call("GET", "/knowledge-base/suggestions")["items"]):
                pages = "page waits" if count == 1 else "pages wait"
                self.say(f"{count} suggested {pages} in the console, under Wiki.")

    def stored_rows(self) -> Iterator[tuple[str, Any]]:
        offset = 0
        try:
            listing = f"/documents?time_field=created_at&limit={MAX_LIST_ITEMS}"
            while items := self.bank.call("GET", f"{listing}&offset={offset}")["items"]:
                yield from ((item["id"], item) for item in items)
                offset += len(items)
        except NotFound:
            return  # a new bank

    def stored_text(self, document_id: str) -> str:
        return str(self.bank.call("GET", _route(document_id))["original_text"])

    def told_of(self, file: ReadFile) -> ReadFile:
        if file.error:
            self.fail(file.name, file.error)
        if file.skipped:
            self.counts["skipped"] += 1
            if file.name not in self.told:
                self.say(f"skipped {file.name}: {file.skipped}")
            self.told.add(file.name)
        return deepcopy(file)  # the plan changes it, and --watch keeps it

    def is_current(self, plan: Plan, name: str, rows: dict[str, Any]) -> bool:
        if name not in plan.unchanged:
            return False
        row, tags, given = (
            rows[plan.renamed.get(name, name)],
            self.options.tags,
            plan.items[name]["timestamp"],
        )
        has_its_date = not given or _time(given) == _time(row["retain_params"]["event_date"])
        return bool(row["is_extracted"]) and has_its_date and (not tags or set(tags) == set(row["tags"]))

    def rename(self, plan: Plan) -> None:
        for new, old in list(plan.renamed.items()):
            try:
                if not self.options.dry_run:
                    self.bank.call("PATCH", _route(old), {"rename_to": new})
                self.did("rename", "renamed", f"{old} -> {new}")
            except Refusal as refusal:
                self.fail(new, str(refusal))
                del plan.renamed[new], plan.items[new]

    def send(self, plan: Plan, items: list[Item], progress: Progress) -> None:
        if self.options.dry_run:
            for name in map(_id_of, items):
                self.did("update" if plan.stored_as(name) else "add", "retained", name)
            return
        batches = progress.track(list(_batches(items)), description="Sending")
        sent = [operation for batch in batches for operation in self.post(batch)]
        for operation_id, batch in progress.track(sent, description="Extracting"):
            error = self.bank.wait(operation_id)
            self.counts["retained"] += 0 if error else len(batch)
            for item in batch if error else []:
                self.fail(_id_of(item), error)

    def post(self, batch: list[Item]) -> list[tuple[str, list[Item]]]:
        """Send items together, or if that is refused each alone, so that one stops no other."""
        items = [item | {"tags": self.options.tags or None} for item in batch]
        try:
            reply = self.bank.call("POST", "/memories", {"items": items, "async": True})
        except Refusal as refusal:
            if len(batch) > 1:
                return [operation for item in batch for operation in self.post([item])]
            self.fail(_id_of(batch[0]), str(refusal))
            return []
        self.counts["masked"] += reply["secrets_masked"]
        return [(reply["operation_id"], batch)]

    def prune(self, plan: Plan) -> None:
        for name in plan.missing:
            if not self.options.prune:
                if self.options.dry_run:
                    print(f"missing {name}".translate(CONTROLS))
                continue
            try:
                if not self.options.dry_run:
                    self.bank.call("POST", f"{_route(name)}/retire")
                self.did("retire", "retired", name)
            except Refusal as refusal:
                self.fail(name, str(refusal))

    def did(self, planned: str, done: str, what: str) -> None:
        self.counts[done] += 1
        if self.options.dry_run:
            print(f"{planned} {what}".translate(CONTROLS))
        else:
            self.say(f"{done} {what}")

    def fail(self, name: str, message: str) -> None:
        self.counts["failed"] += 1
        self.say(f"failed {name}: {message}")

    def say(self, line: str) -> None:
        self.console.print(line.translate(CONTROLS))

    def summary(self, plan: Plan) -> str:
        others = [kind for kind in ("skipped", "renamed", "retired") if self.counts[kind]]
        text = ", ".join(
            f"{self.counts[kind]} {kind}" for kind in ("retained", "unchanged", "failed", *others)
        )
        if masked := self.counts["masked"]:
            text += f"\n{masked} {'secret was' if masked == 1 else 'secrets were'} masked."
        if self.options.dry_run:
            text = f"Nothing was changed. A real run would give: {text}"
        if plan.missing and not self.options.prune:
            subject = "document has" if len(plan.missing) == 1 else "documents have"
            text += f"\n{len(plan.missing)} {subject} no file any more. --prune retires such documents."
        return text


def _batches(items: list[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    for item in items:
        if len(batch) == ITEMS_PER_REQUEST or (
            batch and sum(len(each["content"]) for each in [*batch, item]) > MEGABYTE
        ):
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch


def _id_of(item: Item) -> str:
    return str(item["document_id"])


def _route(document_id: str) -> str:
    return f"/documents/{quote(document_id, safe='')}"


def _time(written: str | None) -> datetime | None:
    time = datetime.fromisoformat(written) if written else None
    return time and time.replace(tzinfo=time.tzinfo or UTC)
