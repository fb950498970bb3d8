"""Work out what a refresh would write. This stores nothing, so a dry run is the same call."""

from dataclasses import dataclass, field, replace
from enum import StrEnum

from banks import llm
from knowledge.challenges import disputes
from knowledge.editing import digest_of
from knowledge.models import MentalModel, Review
from knowledge.refresh import edits, relevance, staleness, support
from knowledge.revisions import NewBlock, blocks_of, facts_stated, tidied
from knowledge.triggers import scope_of, trigger_of
from memory.engines.contract.write import BEARS_ON, Brief, Standing, Statement, is_heading
from memory.engines.llm import write as llm_write
from memory.engines.local import edit as local
from memory.engines.local.write import write
from memory.inference import count_tokens
from memory.layout import Layout
from memory.models import Memory
from memory.terms import terms_of

OFFERED = {"low": 20, "mid": 50, "high": 120}  # new statements that an LLM reads, by budget
RESTATED = 0.85  # the share of a statement's terms from which a pinned block already says it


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
    edits: "edits.Sifted" = field(default_factory=edits.Sifted)

    @property
    def failure(self) -> str:
        return FAILURES.get(self.outcome, "")


def plan_refresh(model: MentalModel, *, in_full: bool = False) -> Plan:
    before = blocks_of(model.revision)
    plan = Plan(in_full or model.seen is None or trigger_of(model).mode == "full", before, before)
    if not in_full and model.refreshed_at and not staleness.has_news(model):
        return plan
    cited = set() if plan.is_full else {belief or fact for each in before for fact, belief in each.cites}
    plan.statements = relevance.statements_on(model.question, scope_of(model), cited)
    pinned = [each for each in before if each.is_pinned]
    room = model.max_tokens - sum(count_tokens(each.text) for each in pinned)
    page = [_standing(each, plan.statements) for each in before]
    brief = Brief(model.question, plan.statements, room, page, _withheld(model, pinned, plan.statements))

    blocks = _edit_with_llm(model, plan, brief) if llm.is_configured() else _edit_locally(plan, brief)
    if not plan.failure:
        unwanted = set(model.exclusions.values_list("digest", flat=True))
        plan.blocks = tidied(
            [it for it in blocks if it.is_pinned or digest_of(it.text) not in unwanted], before
        )
        plan.outcome = Outcome.UNCHANGED if model.revision and plan.blocks == before else Outcome.WRITTEN
    return plan


def _edit_locally(plan: Plan, brief: Brief) -> list[NewBlock]:
    for edit in local.edit(brief):
        plan.edits.take([edit], edits.fault_in(edit, plan.before, plan.edits.applied))
    return edits.apply(plan.edits.applied, plan.before, plan.before)


def _edit_with_llm(model: MentalModel, plan: Plan, brief: Brief) -> list[NewBlock]:
    """Blocks that have lost their footing go first, unread. What stands of them is offered again."""
    pairs = list(zip(plan.before, brief.page, strict=True))
    kept = [(block, it) for block, it in pairs if block.is_pinned or _holds(model, plan, block, it)]
    page = [block if block.is_pinned else edits.recited(block, it.statements) for block, it in kept]
    on_page = {each.memory.pk for _, it in kept if not is_heading(it.text) for each in it.statements}
    orphans = {each.memory.pk for _, it in pairs for each in it.statements} - on_page
    offered = _offered(model, plan, brief, on_page, orphans)
    brief = replace(brief, statements=offered, page=[it for _, it in kept])
    room = model.max_tokens - sum(count_tokens(each.text) for each in page)
    for edit in llm_write.edit(model.bank, brief) if offered else []:
        pieces, applied = support.pieces_of(edit, brief), plan.edits.applied
        growth = count_tokens(edit.text) - sum(
            count_tokens(each.text) for each in page if edit.op != "add" and each.public_id == edit.block
        )
        faults = [
            *(edits.fault_in(each, page, applied) for each in pieces),
            "the page is full" * (growth > room),
        ]
        fault = next(filter(None, faults), "") or support.fault_in(pieces, brief, applied)
        plan.edits.take(pieces, fault)
        room -= 0 if fault else growth
    if all(is_heading(each.text) for each in plan.edits.applied):
        if any(each.memory.pk in orphans and not each.memory.valid_until for each in offered):
            plan.outcome = Outcome.EMPTY
        elif plan.edits.skipped:
            plan.outcome = Outcome.NOT_APPLIED
    return edits.apply(plan.edits.applied, page, plan.before)


def _holds(model: MentalModel, plan: Plan, block: NewBlock, standing: Standing) -> bool:
    if plan.is_full or is_heading(block.text):
        return not plan.is_full
    if len(standing.statements) < len({belief or fact for fact, belief in block.cites}) or not block.cites:
        return False
    changed = [each.memory for each in standing.statements if each.memory.changed > (model.seen or 0)]
    if any(each.valid_until for each in changed):
        return False
    return not (changed and support.unsupported(block.text, standing.statements, model.question))


def _offered(
    model: MentalModel, plan: Plan, brief: Brief, on_page: set[int], orphans: set[int]
) -> list[Statement]:
    """What is new to the page. The local writer's choice comes first: it keeps lists and tables whole."""
    since = 0 if plan.is_full or model.proposal_id else model.seen or 0
    chosen = [each for draft in write(brief) if not is_heading(draft.text) for each in draft.statements]
    bearing = [each for each in brief.statements if each.relevance >= BEARS_ON]
    returning = [each for each in brief.statements if each.memory.pk in orphans and not plan.is_full]
    unsaid = {
        each.memory.text: each
        for each in (*returning, *chosen, *bearing)
        if each.memory.pk not in on_page | brief.withheld
        and (each.memory.changed > since or each.memory.pk in orphans)
    }
    return list(unsaid.values())[: len(returning) + OFFERED[trigger_of(model).budget or "mid"]]


def _standing(block: NewBlock, statements: list[Statement]) -> Standing:
    cited = {belief or fact for fact, belief in block.cites}
    its = [each for each in statements if each.memory.pk in cited]
    return Standing(block.public_id, block.text, block.is_pinned, its)


def _withheld(model: MentalModel, pinned: list[NewBlock], statements: list[Statement]) -> frozenset[int]:
    """What a person took out, has already said, or has said otherwise."""
    settled = facts_stated(pinned) | set(model.exclusions.values_list("fact", flat=True))
    challenges = model.reviews.filter(
        kind=Review.Kind.CHALLENGE, block_id__in=[it.public_id for it in pinned]
    )
    settled |= set(challenges.values_list("fact", flat=True))
    wordings = set(Memory.objects.filter(pk__in=settled - {None}).values_list("text", flat=True))
    said = [set(terms_of(each.text)) for each in pinned if not is_heading(each.text)]
    withheld = {
        each.memory.pk
        for each in statements
        if any(fact.text in wordings for fact in each.own_facts) or _is_restated(each.memory, said)
    }
    rest = [it.memory for it in statements if it.memory.pk not in withheld and it.relevance >= BEARS_ON]
    return frozenset(withheld | {each.memory.pk for each in disputes(pinned, rest)})


def _is_restated(memory: Memory, blocks: list[set[str]]) -> bool:
    terms = set(terms_of(Layout.of(memory).statement))
    return any(len(terms & block) >= RESTATED * len(terms) for block in blocks)
