"""What an engine is given to bring a page up to date, and what it gives back."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from knowledge.pages.revisions import NewBlock
from knowledge.passages.sections import Section
from knowledge.refresh.guidance import Guidance
from knowledge.statements import Statement
from memory.scope import Scope
from memory.support import Refused
from memory.text.layout import Layout
from memory.text.terms import terms_of

MIN_RESTATED_SHARE = 0.85  # of a statement's terms: from here, a pinned block already says it


@dataclass(frozen=True)
class CurrentBlock:
    """A block that is on the page now."""

    id: str
    text: str
    is_pinned: bool = False
    statements: list[Statement] = field(default_factory=list)  # those that it cites and that still stand
    facts: frozenset[int] = frozenset()  # the keys of those that it states, and of their restatements


@dataclass(frozen=True)
class Withheld:
    """What not to write of: a person took it out, has already said it, or has said otherwise."""

    facts: frozenset[int]
    parts_by_wording: dict[str, set[int]]  # of those facts: the same words from elsewhere are withheld too
    contradicting: frozenset[int]  # the keys of statements
    pinned_terms: list[set[str]]

    def hides(self, statement: Statement) -> bool:
        return statement.key in self.contradicting or any(
            fact.pk in self.facts
            or (
                fact.text in self.parts_by_wording
                and fact.source.part_id not in self.parts_by_wording[fact.text]
            )
            for fact in statement.own_facts
        )

    def is_restated(self, statement: Statement) -> bool:
        terms = set(terms_of(Layout.of(statement.memory).statement)) if self.pinned_terms else set()
        return any(len(terms & block) >= MIN_RESTATED_SHARE * len(terms) for block in self.pinned_terms)


@dataclass(frozen=True)
class WritingTask:
    """What an engine writes a page from."""

    question: str
    scope: Scope
    statements: list[Statement]  # most relevant first
    max_tokens: int
    page: list[CurrentBlock]
    withheld: Withheld
    sections: list[Section] | None = None  # of a page that shows these, whatever its question


@dataclass(frozen=True)
class DraftBlock:
    text: str
    statements: list[Statement] = field(default_factory=list)
    pinned_id: str = ""  # it has no text, and only marks the place of this pinned block


@dataclass(frozen=True)
class Edit:
    op: Literal["add", "replace", "remove"]
    block: str  # the block to replace or remove, or to add after; blank adds at the top
    text: str = ""
    statements: list[Statement] = field(default_factory=list)
    cites_unseen: bool = False  # it also named a statement that it was not shown
    rules: list[str] = field(default_factory=list)  # the directives whose words it gives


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
    BREAKS_DIRECTIVE = "refresh_failed_directive"


FAILURE_MESSAGES = {
    Outcome.EMPTY: "The model wrote nothing, though the evidence stands. The last revision is kept.",
    Outcome.NOT_APPLIED: "None of the model's edits passed the checks. The last revision is kept.",
    Outcome.BREAKS_DIRECTIVE: "The model's text does not keep the directives. The last revision is kept.",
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
    guidance: Guidance | None = None  # of the LLM that writes it
    cause: str = ""  # of the revision, where the plan knows it better than the request
    omission: str = ""  # the `MentalModel.Omission` that its text has
    refused: list[Refused] = field(default_factory=list)  # for the curator

    @property
    def failure(self) -> str:
        return FAILURE_MESSAGES.get(self.outcome, "")
