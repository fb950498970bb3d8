"""A page while an LLM works on it: its blocks, what they cite, and whether it has an opening answer."""

from dataclasses import dataclass, field

from knowledge.pages.revisions import NewBlock
from knowledge.refresh.engines.contract import Edit
from knowledge.refresh.engines.edits import apply_edits
from knowledge.statements import Statement
from memory.inference import count_tokens
from memory.text.rendering import heading_level, is_heading


@dataclass
class PageDraft:
    blocks: list[NewBlock]
    published: list[NewBlock]
    statements: dict[int, Statement]  # all that research found, by key
    max_tokens: int
    outdated: set[str] = field(default_factory=set)  # the ids of blocks that go unless they are rewritten
    opening: str = ""  # the id of the block that answers the question

    @property
    def standing(self) -> list[NewBlock]:
        return [block for block in self.blocks if block.public_id not in self.outdated]

    @property
    def prose(self) -> list[NewBlock]:
        """The standing blocks that are not headings."""
        return [block for block in self.standing if not is_heading(block.text)]

    @property
    def stated(self) -> set[int]:
        """The keys of the statements that it makes."""
        return {key for block in self.prose for key in block.memory_keys}

    @property
    def room(self) -> int:
        return self.max_tokens - sum(count_tokens(block.text) for block in self.standing)

    @property
    def lacks_opening(self) -> bool:
        ids = [block.public_id for block in self.prose]
        return bool(ids) and self.opening not in ids

    def cited_by(self, block: NewBlock) -> list[Statement]:
        """The statements that a block makes, and that may still be read."""
        keys = set() if is_heading(block.text) else block.memory_keys
        return [self.statements[key] for key in sorted(keys) if key in self.statements]

    def apply(self, accepted: list[Edit], proposed: list[Edit]) -> None:
        """Make the accepted edits. The opening is the first text proposed for the top, if it passed."""
        removed = {edit.block for edit in accepted if edit.op == "remove"}
        top = next((edit for edit in proposed if self._opens(edit, removed)), None)
        self.blocks = apply_edits(accepted, self.blocks, self.published)
        self.outdated -= {edit.block for edit in accepted if edit.op != "add"}
        if top in accepted:
            self.opening = self.prose[0].public_id

    def _opens(self, edit: Edit, removed: set[str]) -> bool:
        """Whether an edit writes above all that stays, but for a title."""
        if edit.op == "remove" or is_heading(edit.text):
            return False
        ids = ["", *(block.public_id for block in self.blocks)]
        if edit.block not in ids:
            return False
        above = self.blocks[: ids.index(edit.block) - (edit.op == "replace")]
        return all(
            block.public_id in self.outdated | removed
            or heading_level(block.text) == 1
            or (block.is_pinned and is_heading(block.text))
            for block in above
        )
