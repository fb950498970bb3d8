"""List what a curator keeps off a page, and let it back."""

from dataclasses import dataclass, field

from banks.errors import NotFound
from banks.lock import writing
from banks.models import Bank
from knowledge.models import Block, Exclusion, MentalModel
from knowledge.pages.editing import digest_of
from knowledge.pages.mental_models import find_model
from knowledge.pages.restatements import restatements
from knowledge.refresh import staleness
from knowledge.refresh.job import queue_refresh
from knowledge.refresh.model_checks import queue_model_check
from memory.models import Fact, Memory


@dataclass
class ExcludedText:
    """A statement or a heading. Facts with one wording are kept off, and let back, together."""

    id: str  # the digest of its text
    text: str
    fact: Memory | None = None
    exclusions: list[Exclusion] = field(default_factory=list)


def list_exclusions(model: MentalModel) -> list[ExcludedText]:
    """List what is kept off a page, newest first. What no source says any more is left out."""
    rows = list(model.exclusions.order_by("-pk"))
    if not rows:
        return []
    keys = {row.fact_id for row in rows if row.fact_id}
    restated_as = {old.pk: new.pk for old, new in restatements(keys).items()}
    facts = Fact.objects.valid().with_source().in_bulk({restated_as.get(key, key) for key in keys})
    past_headings = Block.objects.filter(revision__model=model, text__startswith="#").order_by().distinct()
    headings = {digest_of(text): text for text in past_headings.values_list("text", flat=True)}
    by_text: dict[str, ExcludedText] = {}
    for row in rows:
        fact = facts.get(restated_as.get(row.fact_id, row.fact_id)) if row.fact_id else None
        if text := fact.text if fact else headings.get(row.digest):
            by_text.setdefault(text, ExcludedText(digest_of(text), text, fact)).exclusions.append(row)
    return list(by_text.values())


def remove_exclusions(bank: Bank, model_id: str, public_id: str | None) -> None:
    """Let a refresh use one thing that was kept off, or with no id all of them, and queue that refresh."""
    with writing(bank):
        model = find_model(bank, model_id)
        items = [item for item in list_exclusions(model) if public_id in (None, item.id)]
        if public_id and not items:
            raise NotFound(f"Nothing with the id {public_id!r} is kept off {model.name!r}.")
        if items:
            Exclusion.objects.filter(pk__in=[row.pk for item in items for row in item.exclusions]).delete()
            staleness.offer_again(model, {item.fact.pk for item in items if item.fact})
            queue_refresh(model, "let back what was kept off")
            queue_model_check(bank)
