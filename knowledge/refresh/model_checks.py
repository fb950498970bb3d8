"""The check that follows a change of memories, or the clock: staleness, challenges and due refreshes."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from banks import operations
from banks.errors import Busy, NotFound
from banks.lock import latest_change, writing
from banks.models import Bank, Directive, Operation
from knowledge.models import Block, Citation, MentalModel, Review
from knowledge.pages.restatements import restatements
from knowledge.pages.revisions import close_reviews
from knowledge.pages.visibility import visible_models
from knowledge.refresh import staleness
from knowledge.refresh.job import queue_refresh
from knowledge.refresh.triggers import next_scheduled, trigger_of
from knowledge.reviews.challenges import challenge_contradicted
from knowledge.reviews.corrections import challenge_overruled, rulings_in_force
from memory.models import Memory
from memory.scope import Scope

KIND = "check_mental_models"
DUE_AT_ONCE = 200


def on_memories_changed(bank: Bank, **_: Any) -> None:
    """Queue a check of the bank's mental models, if it has any."""
    if visible_models(Scope(bank)).exists():
        queue_model_check(bank)


def on_guidance_saved(instance: Bank | Directive, **_: Any) -> None:
    """A directive or the bank's language may have changed. Mark the models that this makes stale."""
    key = instance.pk if isinstance(instance, Bank) else instance.bank_id
    fresh = MentalModel.objects.filter(bank=key, stale_cause="", excerpts=None, page__trashed_at=None)
    models = fresh.select_related("bank")
    if staleness.mark_new_guidance(models):
        queue_model_check(models[0].bank)


def queue_model_check(bank: Bank) -> Operation:
    return operations.enqueue(bank, KIND, lane=KIND)


def check_models(operation: Operation) -> bool:
    """Mark the bank's stale models, queue their refreshes, and raise challenges. Returns whether to rerun."""
    bank = operation.bank
    now = latest_change(bank)
    pins = Block.objects.filter(revision=OuterRef("revision"), is_pinned=True)
    rows = visible_models(Scope(bank)).select_related("bank", "revision").annotate(has_pins=Exists(pins))
    models = list(rows)
    staleness.update_staleness(models)
    with writing(bank):
        without_pins = [model.pk for model in models if not model.has_pins]
        MentalModel.objects.filter(pk__in=without_pins).update(vetted=now)
        _withdraw_lapsed_challenges(bank)
        for model in models:
            if staleness.cause_to_refresh(model) and trigger_of(model).refresh_after_consolidation:
                _refresh_soon(model)
    with_pins = [model for model in models if model.has_pins]
    finished = [challenge_overruled(model) and challenge_contradicted(model, now) for model in with_pins]
    return not all(finished)


def _withdraw_lapsed_challenges(bank: Bank) -> None:
    """Close the challenges whose fact no longer holds, or whose ruling is no longer in force."""
    waiting = Review.objects.filter(bank=bank, kind=Review.Kind.CHALLENGE, outcome="")
    is_outdated = (
        ~Q(fact__state=Memory.State.VALID) | Q(fact__valid_until__isnull=False) | Q(fact__is_overruled=True)
    )
    # A challenge whose fact is its block's own says that the source dropped it. It lapses if that is back.
    cited = Citation.objects.filter(block__revision=OuterRef("model__revision"), fact=OuterRef("fact"))
    is_removal = Exists(cited.filter(block__public_id=OuterRef("block_id")))
    removals = waiting.filter(is_removal, ruling=None)
    restated = restatements(removals.values_list("fact", flat=True))
    close_reviews(removals.filter(Q(fact__in=restated) | ~Q(fact__state=Memory.State.RETIRED)), "withdrawn")
    close_reviews(waiting.filter(is_outdated, ~is_removal, ruling=None), "withdrawn")
    close_reviews(waiting.exclude(ruling=None).exclude(ruling__in=rulings_in_force(bank)), "withdrawn")


def _refresh_soon(model: MentalModel) -> None:
    """Queue a refresh now, or schedule it for when the model's least interval has passed."""
    interval = timedelta(seconds=trigger_of(model).min_refresh_interval_seconds or 0)
    if model.refreshed_at and model.refreshed_at + interval > timezone.now():
        MentalModel.objects.filter(pk=model.pk).update(due_at=model.refreshed_at + interval)
    else:
        queue_refresh(model)


def queue_due_refreshes() -> None:
    """Queue a refresh of each stale model whose time has come. A missed time is made up for once."""
    due = MentalModel.objects.filter(due_at__lte=timezone.now(), page__trashed_at=None).select_related("bank")
    for candidate in due.order_by("due_at")[:DUE_AT_ONCE]:
        with suppress(NotFound, Busy), writing(candidate.bank):  # the bank may have gone, or be locked
            if model := due.filter(pk=candidate.pk).first():  # or another sweep been here
                model.due_at = next_scheduled(model)
                model.save(update_fields=["due_at"])
                if staleness.cause_to_refresh(model):
                    _refresh_soon(model)
