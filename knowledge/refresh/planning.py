"""Work out what a refresh would write. This stores nothing, so a dry run is the same call."""

from collections import defaultdict
from dataclasses import replace

from knowledge.models import Block, MentalModel, Review
from knowledge.pages.editing import digest_of
from knowledge.pages.restatements import restatements, with_restatements
from knowledge.pages.revisions import NewBlock, blocks_of, facts_stated, tidy_blocks
from knowledge.passages.evidence import statements_of
from knowledge.passages.excerpts import sections_shown_by
from knowledge.refresh import engines, guidance, staleness
from knowledge.refresh.engines import edits
from knowledge.refresh.engines.contract import CurrentBlock, Outcome, Plan, Withheld, WritingTask
from knowledge.refresh.triggers import scope_of, trigger_of
from knowledge.reviews.challenges import contradicting
from knowledge.reviews.editions import changes_at_source
from knowledge.statements import Statement
from memory.index import among
from memory.inference import count_tokens
from memory.models import Memory
from memory.scope import Scope
from memory.text.rendering import heading_level, is_heading
from memory.text.terms import terms_of


def plan_refresh(model: MentalModel, *, in_full: bool = False) -> Plan:
    """Find the statements, have the engine edit the page with them, and tidy what comes back."""
    before = blocks_of(model.revision)
    plan = Plan(in_full or model.seen is None or trigger_of(model).mode == "full", before, before)
    plan.guidance = guidance.guidance_for(model)
    if model.seen is not None and guidance.must_rewrite(model):
        plan.is_full, plan.cause = True, guidance.REVISION_CAUSE
    if not in_full and model.refreshed_at and not staleness.has_changes_in_scope(model):
        return plan
    scope = scope_of(model)
    sections = sections_shown_by(model, scope)
    if sections is None:
        plan.statements = engines.find_statements(model, plan, scope)
    pinned = [block for block in before if block.is_pinned]
    room = model.max_tokens - sum(count_tokens(block.text) for block in pinned)
    restated_as = {old.pk: new for old, new in restatements(facts_stated(before)).items()}
    # By a pinned block, its source's new facts in its place.
    rewritten: dict[str, set[int]] = defaultdict(set)
    for change in changes_at_source(pinned):
        rewritten[change.block.public_id].update(fact.pk for fact in change.new)
    page = [
        _current_block(block, plan.statements, restated_as, rewritten[block.public_id]) for block in before
    ]
    withheld = _withheld(model, pinned, plan.statements, set().union(*rewritten.values()))
    task = WritingTask(model.question, scope, plan.statements, room, page, withheld, sections)
    blocks = engines.edit_page(model, plan, task)
    if not plan.failure:
        kept = _without_unwanted(model, blocks)
        plan.blocks = tidy_blocks(_cite_restatements(kept, scope, restated_as), before)
        plan.outcome = Outcome.UNCHANGED if model.revision and plan.blocks == before else Outcome.WRITTEN
    return plan


def _without_unwanted(model: MentalModel, blocks: list[NewBlock]) -> list[NewBlock]:
    """Drop the copies of pinned blocks, and the headings that a person removed or reworded.

    Such a heading may since have a new title or date, so it is also known by its level and its fact.
    """
    digests = {digest_of(block.text) for block in blocks if block.is_pinned}
    digests.update(model.exclusions.exclude(digest="").values_list("digest", flat=True))
    past = Block.objects.filter(revision__model=model, text__startswith="#", citations__isnull=False)
    cited = past.values_list("text", "citations__fact").order_by().distinct() if digests else []
    places = {(heading_level(text), fact) for text, fact in cited if digest_of(text) in digests}
    restated_as = {old.pk: new.pk for old, new in restatements(fact for _, fact in places).items()}
    places |= {(level, restated_as.get(fact, fact)) for level, fact in places}

    def is_unwanted(block: NewBlock) -> bool:
        level = heading_level(block.text)
        return digest_of(block.text) in digests or any((level, fact) in places for fact, _ in block.cites)

    return [block for block in blocks if block.is_pinned or not is_unwanted(block)]


def _cite_restatements(
    blocks: list[NewBlock], scope: Scope, restated_as: dict[int, Memory]
) -> list[NewBlock]:
    """Make each pinned block also cite the facts that restate its own, so that its quotes still open."""
    keys = {new.pk for new in restated_as.values()}
    statements = statements_of(scope, scope.visible().filter(among(keys))) if keys else {}
    citable = dict(edits.citations_of(list(statements.values())))

    def extended(block: NewBlock) -> NewBlock:
        own = dict(block.cites)
        new = sorted(
            ({restated_as[fact].pk for fact in own if fact in restated_as} - own.keys()) & citable.keys()
        )
        return replace(block, cites=[*block.cites, *((fact, citable[fact]) for fact in new)])

    return [extended(block) if block.is_pinned else block for block in blocks]


def _current_block(
    block: NewBlock, statements: list[Statement], restated_as: dict[int, Memory], rewritten: set[int]
) -> CurrentBlock:
    cited, facts = block.memory_keys, facts_stated([block])
    still_cited = [statement for statement in statements if statement.key in cited]
    facts |= {restated_as[fact].pk for fact in facts if fact in restated_as}
    return CurrentBlock(
        block.public_id, block.text, block.is_pinned, still_cited, frozenset(facts | rewritten)
    )


def _withheld(
    model: MentalModel, pinned: list[NewBlock], statements: list[Statement], rewritten: set[int]
) -> Withheld:
    settled = facts_stated(pinned) | set(model.exclusions.values_list("fact", flat=True))
    pinned_ids = [block.public_id for block in pinned]
    challenges = model.reviews.filter(kind=Review.Kind.CHALLENGE, block_id__in=pinned_ids)
    settled |= set(challenges.values_list("fact", flat=True))
    settled |= rewritten  # a refresh may run before the challenge is raised
    settled = with_restatements(settled - {None})
    parts = defaultdict(set)
    for text, part in Memory.objects.filter(among(settled)).values_list("text", "chunk__part"):
        parts[text].add(part)
    pinned_terms = [set(terms_of(block.text)) for block in pinned if not is_heading(block.text)]
    withheld = Withheld(frozenset(settled), dict(parts), frozenset(), pinned_terms)
    rest = [
        statement.memory
        for statement in statements
        if statement.is_relevant and not (withheld.hides(statement) or withheld.is_restated(statement))
    ]
    return replace(withheld, contradicting=frozenset(memory.pk for memory in contradicting(pinned, rest)))
