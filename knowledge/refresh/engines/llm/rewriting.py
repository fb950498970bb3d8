"""Have an LLM edit a page: offer it the statements, keep the edits that pass, and account for the rest."""

from dataclasses import replace

from banks import llm
from knowledge.models import MentalModel
from knowledge.pages.revisions import NewBlock, body_of
from knowledge.refresh.engines.contract import Edit, Outcome, Plan, WritingTask
from knowledge.refresh.engines.edits import with_current_citations
from knowledge.refresh.engines.llm import checks, research
from knowledge.refresh.engines.llm.directives import Breach, find_breaches
from knowledge.refresh.engines.llm.draft import PageDraft
from knowledge.refresh.engines.llm.write import Request, Writer
from knowledge.refresh.guidance import Guidance
from knowledge.statements import Statement
from memory import support
from memory.models import RefusedText
from memory.text.rendering import is_heading

MIN_RELEVANCE_FOR_A_CALL = 0.2  # of the best new statement; below it, all are plainly about something else
MAX_STOPS = 24  # declined calls in one refresh: enough to find three statements among 120
DECLINED = "The LLM's provider declined to write from this."


def edit_page(model: MentalModel, plan: Plan, task: WritingTask) -> list[NewBlock]:
    draft = _start_draft(model, plan, task)
    rewrite = Rewrite(Writer(model, plan.guidance or Guidance(), draft), plan)
    offered = _statements_to_offer(model, plan, task, draft)
    size = research.STATEMENTS_BY_BUDGET[research.budget_of(model)]
    owed = [statement for statement in offered if statement.is_relevant]
    has_news = any(plan.is_full or each.relevance >= MIN_RELEVANCE_FOR_A_CALL for each in offered)
    if has_news or draft.lacks_opening:
        rewrite.offer(offered[: max(size, len(owed))], size)
    draft.blocks = draft.standing
    if plan.edits.applied:
        rewrite.keep_directives()
    rewrite.conclude()
    # What only a directive asked for, such as a disclaimer, is no page by itself.
    has_content = any(block.cites or block.is_pinned for block in draft.prose)
    return draft.blocks if has_content else [block for block in draft.blocks if block.is_pinned]


def _start_draft(model: MentalModel, plan: Plan, task: WritingTask) -> PageDraft:
    """The page as it is, or its pinned blocks for a full refresh. Marks the blocks that no longer stand."""
    blocks = [block for block in plan.before if block.is_pinned or not plan.is_full]
    draft = PageDraft(blocks, plan.before, {each.key: each for each in task.statements}, model.max_tokens)
    if draft.prose and (draft.prose[0].is_pinned or model.omission != model.Omission.OPENING):
        draft.opening = draft.prose[0].public_id
    doubtful = []
    for block in (block for block in draft.prose if not block.is_pinned):
        cited = draft.cited_by(block)
        changed = [each.memory for each in cited if each.memory.changed > (model.seen or 0)]
        if len(cited) < len(block.memory_keys) or any(memory.valid_until for memory in changed):
            draft.outdated.add(block.public_id)
        elif changed:
            doubtful.append(block)
    claims = [checks.claim_of(model, block.text, draft.cited_by(block)) for block in doubtful]
    for block, verdict in zip(doubtful, support.judge(model.bank, claims), strict=True):
        if verdict.is_supported:
            blocks[blocks.index(block)] = with_current_citations(block, draft.cited_by(block))
        else:
            draft.outdated.add(block.public_id)
    return draft


def _statements_to_offer(
    model: MentalModel, plan: Plan, task: WritingTask, draft: PageDraft
) -> list[Statement]:
    """What the page lacks, and what it cites that has changed, best first."""
    stated, withheld = draft.stated, task.withheld
    unsaid: dict[tuple, Statement] = {}
    for each in task.statements:
        is_wanted = each.key not in stated or each.memory.changed > (model.seen or 0)
        if is_wanted and not (withheld.hides(each) or withheld.is_restated(each)):
            unsaid.setdefault((each.memory.text, each.memory.mentioned_at, each.memory.valid_until), each)
    return list(unsaid.values())


class Rewrite:
    """The calls of one refresh. They end, since a batch is offered at most twice, or split in two."""

    def __init__(self, writer: Writer, plan: Plan) -> None:
        self.writer, self.draft, self.plan = writer, writer.draft, plan
        self.owed = self.draft.stated  # the keys of statements that must be cited, or left out by name
        self.left_out: set[int] = set()
        self.declined: set[int] = set()
        self.stops = 0
        self.is_brief = self.has_refused_edits = False

    @property
    def missing(self) -> set[int]:
        return (self.owed & self.draft.statements.keys()) - self.draft.stated - self.left_out

    def offer(self, statements: list[Statement], size: int) -> None:
        """Offer the statements in batches, the best first."""
        suspects = self._declined_before()
        rest = [each for each in statements if each.memory.text not in suspects]
        batches = [rest[start : start + size] for start in range(0, len(rest), size)]
        batches += [[each] for each in statements if each.memory.text in suspects]
        waiting = batches[::-1] or [[]]
        while waiting:
            waiting += self._offer_batch(waiting.pop())[::-1]

    def keep_directives(self) -> None:
        """Have a page that breaks a directive edited once more. Blocks that still break it are dropped."""
        try:
            if self.writer.rules and self.draft.prose and (breaches := find_breaches(self.writer)):
                broken = [{"directive": each.directive.content, "blocks": each.blocks} for each in breaches]
                self._record_edits(self._ask(Request([], broken=broken)))
                self._drop_breaches(find_breaches(self.writer) if self.draft.prose else [])
        except llm.Declined as stop:
            self._record(body_of(self.draft.blocks), f"It could not be held to the directives. {stop}", [])
            self.plan.outcome = Outcome.BREAKS_DIRECTIVE

    def conclude(self) -> None:
        """Say on the plan what the page still lacks, or that it is not to be published."""
        plan, model, missing = self.plan, self.writer.model, self.missing
        if self.draft.lacks_opening:
            plan.omission = model.Omission.OPENING
        elif missing:
            plan.omission = model.Omission.STATEMENTS
        if plan.failure:
            return
        had = {key for block in plan.before if not block.is_pinned for key in block.memory_keys}
        # Under another question or directive, nothing may be left to say.
        stood = set() if model.seen is None or plan.cause else had & self.draft.statements.keys()
        is_lost = any(self.draft.statements[key].memory.is_current for key in stood)
        is_empty = not any(block.cites and not block.is_pinned for block in self.draft.prose)
        wrote = any(edit.op == "remove" or not is_heading(edit.text) for edit in plan.edits.applied)
        # The last revision is not worth keeping for the sake of a block that has become untrue.
        if self.has_refused_edits and not wrote and (is_empty or not self.draft.outdated):
            plan.outcome = Outcome.NOT_APPLIED
        elif is_empty and (missing - self.declined or (is_lost and (plan.is_full or missing))):
            plan.outcome = Outcome.EMPTY

    def _offer_batch(self, batch: list[Statement]) -> list[list[Statement]]:
        """Offer a batch, and once more what was refused or passed over. Returns any to offer instead."""
        self.owed |= {each.key for each in batch if each.is_relevant}
        halves = [batch[: len(batch) // 2], batch[len(batch) // 2 :]] if len(batch) > 1 else []
        try:
            refused = self._ask(Request(batch), is_last_try=False)
        except (llm.TooLong, llm.CutOff):
            if not halves and (self.is_brief or not self.draft.stated):
                raise
            self.is_brief = self.is_brief or len(batch) <= research.STATEMENTS_BY_BUDGET["low"] // 2
            return halves or [batch]
        except llm.Declined:
            self.stops += 1
            if halves and self.stops < MAX_STOPS:
                return halves
            self.declined |= {each.key for each in batch}
            self._record("", DECLINED, [each.memory.text for each in batch])
            return []
        self._offer_again(batch, refused)
        return []

    def _offer_again(self, batch: list[Statement], refused: list[tuple[Edit, str]]) -> None:
        missing = self.missing
        cited = {each.key: each for edit, _ in refused for each in edit.statements}
        again = list(({each.key: each for each in batch if each.key in missing} | cited).values())
        if again or refused or self.draft.lacks_opening:
            try:
                still_refused = self._ask(Request(again, refused))
            except (llm.TooLong, llm.CutOff, llm.BadReply, llm.Declined):  # the edits that passed are kept
                still_refused = refused
            # A text that was neither mended nor taken back is not dropped in silence either.
            missing = self.missing
            unmended = [it for it in refused if any(each.key in missing for each in it[0].statements)]
            self._record_edits(still_refused or unmended)

    def _ask(self, request: Request, *, is_last_try: bool = True) -> list[tuple[Edit, str]]:
        """Make one call, and apply the edits that pass. Returns the others, with the reasons."""
        proposal = self.writer.ask(replace(request, is_brief=self.is_brief))
        checked = checks.check_edits(self.writer, proposal, is_last_try=is_last_try)
        for each in checked:
            self.plan.edits.record(each.pieces, each.reason)
        accepted = [piece for each in checked if not each.reason for piece in each.pieces]
        self.draft.apply(accepted, [piece for each in checked for piece in each.pieces])
        wanted = {
            statement.key
            for each in checked
            if not is_heading(each.edit.text)
            for statement in each.edit.statements
        }
        self.owed |= wanted
        self.left_out = (self.left_out | proposal.left_out) - wanted
        return [(each.edit, each.reason) for each in checked if each.reason]

    def _drop_breaches(self, breaches: list[Breach]) -> None:
        blocks = self.writer.blocks
        for directive, names in breaches:
            reason = f"It breaks the directive “{directive.name}”."
            at_fault = [blocks[name] for name in names]
            self._record(body_of(at_fault or self.draft.blocks), reason, [directive.content])
            self.draft.blocks = [block for block in self.draft.blocks if block not in at_fault]
            if not at_fault:
                self.plan.outcome = Outcome.BREAKS_DIRECTIVE

    def _record_edits(self, refused: list[tuple[Edit, str]]) -> None:
        for edit, reason in refused:
            self.has_refused_edits = True
            sources = checks.claim_of(self.writer.model, edit.text, edit.statements, edit.rules).sources
            self._record(edit.text or "(the removal of a block)", reason, list(sources))

    def _record(self, text: str, reason: str, sources: list[str]) -> None:
        shown = [self.draft.statements[key].memory for key in self.writer.ids]
        refused = support.Refused(support.Task.PAGE, text, reason, sources, self.writer.model.name, shown)
        self.plan.refused.append(refused)

    def _declined_before(self) -> set[str]:
        """The texts that the provider would not read. Each is offered alone, to save finding it again."""
        rows = RefusedText.objects.filter(bank=self.writer.model.bank, task=support.Task.PAGE, text="")
        return {texts[0] for texts in rows.values_list("sources", flat=True) if len(texts) == 1}
