"""Work out what a refresh would write. This stores nothing, so a dry run is the same call."""

from dataclasses import replace

from knowledge.models import Block, MentalModel, Review
from knowledge.pages.editing import digest_of
from knowledge.pages.restatements import restatements, with_restatements
from knowledge.pages.revisions import NewBlock, blocks_of, facts_stated, tidy_blocks
from knowledge.refresh import engines, relevance, staleness
from knowledge.refresh.engines import edits
from knowledge.refresh.engines.contract import CurrentBlock, Outcome, Plan, WritingTask
from knowledge.refresh.triggers import scope_of, trigger_of
from knowledge.reviews.challenges import contradicting
from knowledge.statements import Statement
from memory.inference import count_tokens
from memory.models import Memory
from memory.text.headings import unnumbered
from memory.text.layout import Layout
from memory.text.rendering import heading, is_heading
from memory.text.terms import terms_of

MIN_RESTATED_SHARE = 0.85  # of a statement's terms: from here, a pinned block already says it


def plan_refresh(model: MentalModel, *, in_full: bool = False) -> Plan:
    """Find the statements, have the engine edit the page with them, and tidy what comes back."""
    before = blocks_of(model.revision)
    plan = Plan(in_full or model.seen is None or trigger_of(model).mode == "full", before, before)
    if not in_full and model.refreshed_at and not staleness.has_changes_in_scope(model):
        return plan
    cited = set() if plan.is_full else {key for block in before for key in block.memory_keys}
    plan.statements = relevance.relevant_statements(model.question, scope_of(model), cited)
    pinned = [block for block in before if block.is_pinned]
    room = model.max_tokens - sum(count_tokens(block.text) for block in pinned)
    page = [_current_block(block, plan.statements) for block in before]
    withheld = _withheld_keys(model, pinned, plan.statements)
    task = WritingTask(model.question, plan.statements, room, page, withheld)
    blocks = engines.edit_page(model, plan, task)
    if not plan.failure:
        unwanted = _unwanted_digests(model, pinned)
        kept = [block for block in blocks if block.is_pinned or digest_of(block.text) not in unwanted]
        plan.blocks = tidy_blocks(_cite_restatements(kept, plan.statements), before)
        plan.outcome = Outcome.UNCHANGED if model.revision and plan.blocks == before else Outcome.WRITTEN
    return plan


def _unwanted_digests(model: MentalModel, pinned: list[NewBlock]) -> set[str]:
    """The digests of pinned blocks and removed headings; of a heading, also under its source's new title."""
    digests = {digest_of(block.text) for block in pinned}
    digests.update(model.exclusions.values_list("digest", flat=True))
    past = Block.objects.filter(revision__model=model, text__startswith="#", citations__isnull=False)
    cited = past.values_list("text", "citations__fact").order_by().distinct() if digests - {""} else []
    for old, new in restatements(fact for text, fact in cited if digest_of(text) in digests).items():
        old_headings, new_headings = (
            {digest_of(heading(unnumbered(title))) for title in Layout.of(fact).headings}
            for fact in (old, new)
        )
        if (old_headings - new_headings) & digests:
            digests |= new_headings - old_headings
    return digests


def _cite_restatements(blocks: list[NewBlock], statements: list[Statement]) -> list[NewBlock]:
    """Make each pinned block also cite the facts that restate its own, so that its quotes still open."""
    pinned_facts = facts_stated(block for block in blocks if block.is_pinned)
    restated_as = {old.pk: new.pk for old, new in restatements(pinned_facts).items()}
    citable = dict(edits.citations_of(statements))

    def extended(block: NewBlock) -> NewBlock:
        own = dict(block.cites)
        new = sorted(({restated_as.get(fact, fact) for fact in own} - own.keys()) & citable.keys())
        return replace(block, cites=[*block.cites, *((fact, citable[fact]) for fact in new)])

    return [extended(block) if block.is_pinned else block for block in blocks]


def _current_block(block: NewBlock, statements: list[Statement]) -> CurrentBlock:
    cited = block.memory_keys
    still_cited = [statement for statement in statements if statement.key in cited]
    return CurrentBlock(block.public_id, block.text, block.is_pinned, still_cited)


def _withheld_keys(model: MentalModel, pinned: list[NewBlock], statements: list[Statement]) -> frozenset[int]:
    """The statements not to write of: what a person took out, has already said, or has said otherwise."""
    settled = facts_stated(pinned) | set(model.exclusions.values_list("fact", flat=True))
    pinned_ids = [block.public_id for block in pinned]
    challenges = model.reviews.filter(kind=Review.Kind.CHALLENGE, block_id__in=pinned_ids)
    settled |= set(challenges.values_list("fact", flat=True))
    settled = with_restatements(settled - {None})
    wordings = set(Memory.objects.filter(pk__in=settled).values_list("text", flat=True))
    pinned_terms = [set(terms_of(block.text)) for block in pinned if not is_heading(block.text)]
    withheld = {
        statement.key
        for statement in statements
        if any(fact.text in wordings for fact in statement.own_facts)
        or _is_restated(statement.memory, pinned_terms)
    }
    rest = [other.memory for other in statements if other.key not in withheld and other.is_relevant]
    return frozenset(withheld | {memory.pk for memory in contradicting(pinned, rest)})


def _is_restated(memory: Memory, blocks: list[set[str]]) -> bool:
    terms = set(terms_of(Layout.of(memory).statement))
    return any(len(terms & block) >= MIN_RESTATED_SHARE * len(terms) for block in blocks)
