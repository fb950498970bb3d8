"""What an engine is given to bring a page up to date, and what it gives back."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from knowledge.pages.revisions import NewBlock
from knowledge.statements import Statement


@dataclass(frozen=True)
class CurrentBlock:
    """A block that is on the page now."""

    id: str
    text: str
    is_pinned: bool = False
    statements: list[Statement] = field(default_factory=list)  # those that it cites and that still stand


@dataclass(frozen=True)
class WritingTask:
    """What an engine writes a page from."""

    question: str
    statements: list[Statement]  # most relevant first
    max_tokens: int
    page: list[CurrentBlock] = field(default_factory=list)
    # The keys of memories not to write of: a person removed them, or a pinned block speaks for them.
    withheld: frozenset[int] = frozenset()


@dataclass(frozen=True)
class DraftBlock:
    text: str
    statements: list[Statement] = field(default_factory=list)


@dataclass(frozen=True)
class Edit:
    op: Literal["add", "replace", "remove"]
    block: str  # the block to replace or remove, or to add after; blank adds at the top
    text: str = ""
    statements: list[Statement] = field(default_factory=list)
    cites_unseen: bool = False  # it also named a statement that it was not shown


@dataclass
class CheckedEdits:
    """An engine's edits, sorted into those that passed the checks and those that did not."""

    applied: list[Edit] = field(default_factory=list)
    skipped: list[tuple[Edit, str]] = field(default_factory=list)  # each with the reason

    def record(self, edits: list[Edit], skip_reason: str) -> None:
        if skip_reason:
            self.skipped += [(edit, skip_reason) for edit in edits]
        else:
            self.applied += edits


class Outcome(StrEnum):
    WRITTEN = "content_written"
    UNCHANGED = "content_unchanged"
    NOTHING_NEW = "content_preserved_no_new_facts"
    EMPTY = "refresh_failed_empty_candidate"
    NOT_APPLIED = "refresh_failed_delta_not_applied"


FAILURE_MESSAGES = {
    Outcome.EMPTY: "The model wrote nothing, though the evidence stands. The last revision is kept.",
    Outcome.NOT_APPLIED: "None of the model's edits passed the checks. The last revision is kept.",
}


@dataclass
class Plan:
    """What a refresh would write, and how it came to that."""

    is_full: bool
    before: list[NewBlock]
    blocks: list[NewBlock]
    outcome: Outcome = Outcome.NOTHING_NEW
    statements: list[Statement] = field(default_factory=list)
    edits: CheckedEdits = field(default_factory=CheckedEdits)

    @property
    def failure(self) -> str:
        return FAILURE_MESSAGES.get(self.outcome, "")
