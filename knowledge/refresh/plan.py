"""What a refresh would write, and how it came to that."""

from dataclasses import dataclass, field
from enum import StrEnum

from knowledge.pages.revisions import NewBlock
from knowledge.refresh.edits import Sifted
from knowledge.refresh.engines.contract import Statement


class Outcome(StrEnum):
    WRITTEN = "content_written"
    UNCHANGED = "content_unchanged"
    NOTHING_NEW = "content_preserved_no_new_facts"
    EMPTY = "refresh_failed_empty_candidate"
    NOT_APPLIED = "refresh_failed_delta_not_applied"


FAILURES = {
    Outcome.EMPTY: "The model wrote nothing, though the evidence stands. The last revision is kept.",
    Outcome.NOT_APPLIED: "None of the model's edits passed the checks. The last revision is kept.",
}


@dataclass
class Plan:
    is_full: bool
    before: list[NewBlock]
    blocks: list[NewBlock]
    outcome: Outcome = Outcome.NOTHING_NEW
    statements: list[Statement] = field(default_factory=list)
    edits: Sifted = field(default_factory=Sifted)

    @property
    def failure(self) -> str:
        return FAILURES.get(self.outcome, "")
