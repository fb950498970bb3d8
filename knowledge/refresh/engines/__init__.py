"""Find what bears on a page, and write and edit its blocks, with the engine that is configured."""

from banks.llm import choose_engine
from knowledge.models import MentalModel
from knowledge.pages.revisions import NewBlock
from knowledge.refresh.engines.contract import Plan, WritingTask
from knowledge.refresh.engines.llm import interest, research, rewriting
from knowledge.refresh.engines.local import edit
from knowledge.refresh.relevance import relevant_statements
from knowledge.statements import Statement
from memory.scope import Scope


def find_statements(model: MentalModel, plan: Plan, scope: Scope) -> list[Statement]:
    """The statements that a page cites and those that it may want, best first."""
    if research_page := choose_engine(local=None, llm=research.research_page):
        return research_page(model, plan, scope)
    cited = set() if plan.is_full else {key for block in plan.before for key in block.memory_keys}
    return relevant_statements(model.question, scope, cited)


def may_want_changes(model: MentalModel) -> bool:
    """Whether the engine should read what has changed, though none of it plainly answers the question."""
    wants = choose_engine(local=None, llm=interest.has_changes_of_interest)
    return bool(wants and wants(model))


def edit_page(model: MentalModel, plan: Plan, task: WritingTask) -> list[NewBlock]:
    """Return the page's new blocks, and record on `plan` which edits were applied and which skipped."""
    if task.sections is not None:  # an author's own sections need no rewriting
        return edit.edit_page(model, plan, task)
    return choose_engine(local=edit.edit_page, llm=rewriting.edit_page)(model, plan, task)
