"""Read many files together: a folder, a zip, or an export whose files belong to each other."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

from banks.errors import Refusal, TooLarge
from banks.input import limits
from banks.input.fields import UNSTORABLE
from memory.formats import files
from memory.formats.chats import assistants, detection, slack
from memory.formats.decoding import decode
from memory.formats.stamps import DateOrder

HIDDEN = (".", "~$", "__MACOSX")  # Office keeps a ~$ file beside each one that is open
IS_HIDDEN = "It is hidden."
SLACK_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
ASSISTANT_EXPORT = re.compile(r"conversations(?:-\d+)?\.json")
NOTION_TABLE = re.compile(r"(.* [0-9a-f]{32})_all\.csv")  # the file without "_all" is one view of it
CONFLUENCE_PAGE = re.compile(r".+_(?!20\d{6}\.)\d{5,}\.html")  # and no date
MAX_ZIP_DEPTH = 2  # Notion packs a zip into a zip
# zipfile unpacks the other methods whole, whatever size a member states.
ZIP_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


@dataclass(frozen=True)
class Entry:
    name: str  # its path, which is its document's id
    read: Callable[[], bytes]

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)


@dataclass
class ReadFile:
    """What came of one file: items to retain, or the reason for none."""

    name: str
    items: list[dict[str, Any]] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    skipped: str = ""
    error: str = ""


class ArchiveTooLarge(TooLarge):
    """A limit on a whole archive was passed, so none of its files is kept."""


@dataclass
class ArchiveBudget:
    """What one zip may still give, with the zips and Office files inside it."""

    members: int
    unpacked: int
    text: int

    def spend(self, *, members: int = 0, unpacked: int = 0, text: int = 0) -> None:
        self.members -= members
        self.unpacked -= unpacked
        self.text -= text
        if self.members < 0:
            raise ArchiveTooLarge(f"A zip may hold at most {limits.ARCHIVE_FILES:,} files.")
        if self.unpacked < 0:
            raise ArchiveTooLarge(f"A file may unpack to at most {files.megabytes(limits.UNPACKED_BYTES)}.")
        if self.text < 0:
            raise ArchiveTooLarge(f"The text of a zip may be at most {files.megabytes(limits.FILE_BYTES)}.")


def root_of(name: str) -> str:
    """What the ids of a file's or a folder's documents begin with. A zip is the folder that it unpacks to."""
    return name[: -len(".zip")] if files.suffix_of(name) == ".zip" else name


def read_files(entries: Iterable[Entry], date_order: DateOrder | None = None) -> Iterator[ReadFile]:
    """The outcome of each file. One that cannot be read stops no other."""
    taken: set[str] = set()
    for file in FolderReader(date_order).read(entries):
        ids = {item["document_id"] for item in file.items}
        if ids & taken:
            file = ReadFile(file.name, skipped="Another file, outside the zip or in it, has the same path.")
        elif not (file.items or file.skipped or file.error):
            file.skipped = "Nobody says anything in it."
        taken |= ids
        yield file


@dataclass(frozen=True)
class FolderReader:
    date_order: DateOrder | None
    budget: ArchiveBudget | None = None  # inside a zip
    depth: int = 0

    def read(self, entries: Iterable[Entry]) -> Iterator[ReadFile]:
        by_path = {entry.path: entry for entry in entries}
        in_order = sorted(by_path.values(), key=lambda entry: (entry.path.parent.parts, entry.path.name))
        shown = [entry for entry in in_order if not _hidden_part(entry.path)]
        hidden = dict.fromkeys(filter(None, (_hidden_part(entry.path) for entry in in_order)))
        yield from (ReadFile(name, skipped=IS_HIDDEN) for name in hidden)
        days = [entry for entry in shown if SLACK_DAY.fullmatch(entry.path.name)]
        channels = {folder: list(own) for folder, own in groupby(days, lambda entry: entry.path.parent)}
        channels = {folder: own for folder, own in channels.items() if any(map(_is_slack_day, own))}
        workspaces = {root: _workspace(root, by_path) for root in {folder.parent for folder in channels}}
        for folder, own in channels.items():
            yield from _read_channel(workspaces[folder.parent], own)
        clutter = _clutter([entry.path for entry in shown], workspaces)
        for entry in sorted(shown, key=lambda entry: files.suffix_of(entry.name) == ".zip"):
            folder = entry.path.parent
            if entry.path in clutter:
                yield ReadFile(
                    entry.name, skipped="It belongs to the export, and adds nothing to its other files."
                )
            elif not (folder in channels and SLACK_DAY.fullmatch(entry.path.name)):
                yield from self.read_entry(entry, is_alone=not folder.name)

    def read_entry(self, entry: Entry, *, is_alone: bool) -> list[ReadFile]:
        suffix, file = files.suffix_of(entry.name), ReadFile(entry.name)
        if suffix not in files.SUFFIXES and not is_alone:
            hint = " If it is a chat, rename it to .txt." if suffix == ".log" else ""
            return [ReadFile(entry.name, skipped=f"This kind of file is not read.{hint}")]
        with _noting_faults(file, is_in_zip=bool(self.budget)):
            data = entry.read()
            files.check(entry.name, BytesIO(data))
            if suffix == ".zip":
                return self.read_zip(entry.name, data) or [ReadFile(entry.name, error="The zip is empty.")]
            if self.budget:
                self.budget.spend(unpacked=files.unpacked_size(entry.name, BytesIO(data)))
            file.items, file.warnings = files.read_items(entry.name, data, self.date_order)
        return [file]

    def read_zip(self, name: str, data: bytes) -> list[ReadFile]:
        if self.depth == MAX_ZIP_DEPTH:
            raise Refusal(f"Zips may be nested at most {MAX_ZIP_DEPTH} deep.")
        budget = self.budget or ArchiveBudget(limits.ARCHIVE_FILES, limits.UNPACKED_BYTES, limits.FILE_BYTES)
        found = []
        budget.spend(members=data.count(files.ZIP_MEMBER_MARK))
        try:
            archive = zipfile.ZipFile(BytesIO(data))
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            raise Refusal("The file is damaged, or is not really a .zip file.") from None
        members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
        budget.spend(unpacked=sum(member.file_size for member in members))
        entries = [Entry(_path_in(name, each), partial(_unpack, archive, each)) for each in members]
        for file in FolderReader(self.date_order, budget, self.depth + 1).read(entries):
            budget.spend(text=sum(len(item["content"]) for item in file.items))  # in an inner zip, twice
            found.append(file)
        return found


@contextmanager
def _noting_faults(file: ReadFile, *, is_in_zip: bool = False) -> Iterator[None]:
    try:
        with detection.naming_faults():
            yield
    except Refusal as refusal:
        if is_in_zip and isinstance(refusal, ArchiveTooLarge):
            raise
        file.error = str(refusal)
    except OSError as error:
        file.error = f"{error.strerror}."


def _clutter(paths: list[PurePosixPath], slack_roots: Iterable[PurePosixPath]) -> set[PurePosixPath]:
    """Where these exports have their lists, and their second copies."""
    found = {root / name for root in slack_roots for name in slack.LISTS}
    for path in (path for path in paths if path.parent.name):  # a file that was given by itself is wanted
        if ASSISTANT_EXPORT.fullmatch(path.name):
            found |= {path.with_name(name) for name in assistants.SIDE_FILES}
        elif view := NOTION_TABLE.fullmatch(path.name):
            found.add(path.with_name(f"{view[1]}.csv"))
        elif CONFLUENCE_PAGE.fullmatch(path.name):
            found.add(path.with_name("index.html"))
    return found


def _hidden_part(path: PurePosixPath) -> str:
    """A path up to its first hidden name; blank if it has none. What was asked for by name is not hidden."""
    names = path.parts
    depth = next((at for at, name in enumerate(names) if at and name.startswith(HIDDEN)), None)
    return "/".join(names[: depth + 1]) if depth else ""


def _path_in(zip_name: str, member: zipfile.ZipInfo) -> str:
    written = member.filename
    if not member.flag_bits & 0x800 and written == written.encode("cp437", "replace").decode("cp437"):
        as_utf8 = written.encode("cp437").decode(errors="replace")  # as macOS writes it, without saying so
        written = written if "\ufffd" in as_utf8 else as_utf8
    names = [name for name in re.split(r"[/\\]", UNSTORABLE.sub("", written)) if name not in ("", ".", "..")]
    root = root_of(zip_name)
    is_in_own_folder = len(names) > 1 and names[0].casefold() == PurePosixPath(root).name.casefold()
    return "/".join([root, *names[is_in_own_folder:]])


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > limits.FILE_BYTES:
        raise TooLarge(f"A file may be at most {files.megabytes(limits.FILE_BYTES)}.")
    if member.flag_bits & 1 or member.compress_type not in ZIP_METHODS:
        raise Refusal("It is encrypted, or packed by a rare method. Unpack the zip, and give its folder.")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size)  # with no size, zipfile would first unpack all there is
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError):
        raise Refusal("The zip is damaged at this file.") from None


def _is_slack_day(entry: Entry) -> bool:
    with _noting_faults(ReadFile(entry.name)):
        return slack.is_post(detection.first_record(decode(entry.read())))
    return False


def _workspace(root: PurePosixPath, by_path: dict[PurePosixPath, Entry]) -> slack.Workspace:
    workspace = slack.Workspace()
    for name in slack.USER_LISTS + slack.CHANNEL_LISTS:
        if entry := by_path.get(root / name):
            with _noting_faults(listing := ReadFile(entry.name)):
                workspace.add_list(name, detection.records_in(decode(entry.read())))
            if listing.error:
                workspace.fault = f"{name} cannot be read, so names would be lost. {listing.error}"
    return workspace


def _read_channel(workspace: slack.Workspace, days: list[Entry]) -> Iterable[ReadFile]:
    read, posts = {entry.path.stem: ReadFile(entry.name, error=workspace.fault) for entry in days}, {}
    for entry in days if not workspace.fault else []:
        with _noting_faults(read[entry.path.stem]):
            posts[entry.path.stem] = detection.read_posts(decode(entry.read()))
    for day, conversation in workspace.read_channel(days[0].path.parent.name, posts).items():
        with _noting_faults(file := read[day]):
            file.items = files.items_of(file.name, [conversation])
        if not (file.items or file.error):
            file.skipped = "It holds only notices, bots' posts, or replies that stand with their threads."
    return read.values()
