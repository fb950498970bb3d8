"""Write and edit the blocks of a page, with the engine that is configured."""

from banks.llm import choose_engine
from knowledge.models import MentalModel
from knowledge.pages.revisions import NewBlock
from knowledge.refresh.engines.contract import Plan, WritingTask
from knowledge.refresh.engines.llm import rewriting
from knowledge.refresh.engines.local import edit


def edit_page(model: MentalModel, plan: Plan, task: WritingTask) -> list[NewBlock]:
    """Return the page's new blocks, and record on `plan` which edits were applied and which skipped."""
    if task.sections is not None:  # an author's own sections need no rewriting
        return edit.edit_page(model, plan, task)
    return choose_engine(local=edit.edit_page, llm=rewriting.edit_page)(model, plan, task)
