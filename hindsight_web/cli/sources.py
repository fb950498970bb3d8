"""The files and folders that `ingest` was given, as they are on the disk now."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path

from banks.errors import Refusal
from banks.input import limits
from banks.input.fields import UNSTORABLE
from hindsight_web.cli.commits import commit_times
from memory.formats import documents, files
from memory.formats.folders import HIDDEN, IS_HIDDEN, Entry, ReadFile, read_files, root_of
from memory.formats.stamps import DateOrder

Version = tuple[str, int, int]  # a file's id, when it was written, and its size


@dataclass
class Sources:
    """A document's id is its path from the folder given, that folder's name included, wherever we run."""

    given: list[Path]
    paths: dict[str, Path] = field(default_factory=dict)  # by id
    passed_over: list[ReadFile] = field(default_factory=list)

    @classmethod
    def find(cls, given: list[Path]) -> "Sources":
        sources = cls([path.resolve() for path in given])
        for typed, root in zip(given, sources.given, strict=True):
            if not root.exists():
                raise Refusal(f"{typed} does not exist.")
            found = list(sources._files_in(root, root.parent)) if root.is_dir() else [root]
            if root.is_dir() and not any(files.suffix_of(path.name) in files.SUFFIXES for path in found):
                kinds = ", ".join(files.SUFFIXES)
                raise Refusal(f"Found no file to retain in {typed}. These kinds are read: {kinds}.")
            for path in found:
                if (other := sources.paths.setdefault(_id_of(path, root.parent), path)) != path:
                    raise Refusal(f"{other} and {path} would be one document. Give a folder that holds both.")
        return sources

    @property
    def roots(self) -> list[str]:
        return [root_of(_id_of(path, path.parent)) for path in self.given]

    def state(self) -> dict[str, Version]:
        """What differs once a file has been written, added or removed."""
        stats = ((name, path.stat()) for name, path in self.paths.items())
        return {name: (name, stat.st_mtime_ns, stat.st_size) for name, stat in stats}

    def read(self, date_order: DateOrder | None, known: dict[Version, ReadFile]) -> Iterator[ReadFile]:
        """Each file's items. One that states no date of its own has that of its last commit.

        `known` keeps documents from one round of --watch to the next, since a PDF is slow to read.
        """
        times: dict[Path | None, str] = {}
        for folder in {path if path.is_dir() else path.parent for path in self.given}:
            times.update(commit_times(folder).items())
        versions = self.state()
        for outdated in known.keys() - versions.values():
            del known[outdated]
        unread = [name for name, version in versions.items() if version not in known]
        entries = [Entry(name, partial(_read, self.paths[name])) for name in unread]
        for file in chain(list(known.values()), read_files(entries, date_order)):
            if file.items and file.name in versions and files.suffix_of(file.name) in documents.SUFFIXES:
                known[versions[file.name]] = file
            committed = None if file.warnings else times.get(self.paths.get(file.name))
            yield replace(
                file, items=[item | {"timestamp": item["timestamp"] or committed} for item in file.items]
            )
        yield from self.passed_over

    def _files_in(self, folder: Path, base: Path) -> Iterator[Path]:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            self.passed_over.append(ReadFile(_id_of(folder, base), error=f"{error.strerror}."))
            return
        for entry in entries:
            path = Path(entry.path)
            if entry.name.startswith(HIDDEN):
                self.passed_over.append(ReadFile(_id_of(path, base), skipped=IS_HIDDEN))
            elif entry.is_dir(follow_symlinks=False):
                yield from self._files_in(path, base)
            elif path.is_file():
                yield path
            else:
                reason = "It is a link to a folder or to nothing, or is no ordinary file."
                self.passed_over.append(ReadFile(_id_of(path, base), skipped=reason))


def _id_of(path: Path, base: Path) -> str:
    return UNSTORABLE.sub("\ufffd", path.relative_to(base).as_posix())


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(limits.FILE_BYTES + 1)  # enough to be refused
