"""Whether anything has changed that a mental model should know of. What is found is stored on the model."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from django.db import transaction
from django.db.models import F, Max, Min, Q, QuerySet

from banks.access.actors import OWNER, acting_as
from banks.lock import latest_change, needs_lock
from knowledge.models import Citation, Excerpt, MentalModel
from knowledge.passages.evidence import newer_notes, newer_rows
from knowledge.refresh import engines
from knowledge.refresh.guidance import has_new_guidance
from knowledge.refresh.relevance import Question, keys_by_entity
from knowledge.refresh.triggers import scope_of
from knowledge.refresh.user_chats import UserChats
from memory.index import among
from memory.models import Fact, Memory

Cause = MentalModel.StaleCause
AWAITS_APPROVAL = "A refresh awaits approval."

CHANGES_AT_ONCE = 2000
NEAREST_CHANGES = 30  # of each batch of changes, those that are compared with a question
CHANGES_JUDGED = 5  # of those, if one user said them


def is_stale(model: MentalModel) -> bool:
    """Check the latest changes, and say whether the model is stale."""
    update_staleness([model])
    return stale_message(model) is not None


def stale_message(model: MentalModel) -> str | None:
    """Why it is stale, in words, as last stored; None if it is not. This costs no query."""
    if model.seen is None:
        return Cause.UNBUILT.label
    waiting = AWAITS_APPROVAL if model.proposal_id else None
    # An omission is no cause to refresh, or refreshes would never end. The next one tries to fill it.
    return model.get_stale_cause_display() or waiting or model.get_omission_display() or None


def cause_to_refresh(model: MentalModel) -> str:
    """The `StaleCause` that a refresh would put right; blank if there is none."""
    return Cause.UNBUILT if model.seen is None else model.stale_cause


def has_changes_in_scope(model: MentalModel) -> bool:
    """Whether anything at all has changed in its scope, relevant or not, or is yet to be written in."""
    changes = scope_of(model).memories().filter(changed__gt=model.seen or 0)
    return bool(cause_to_refresh(model) or model.omission) or changes.exists()


@needs_lock
def offer_again(model: MentalModel, facts: set[int]) -> None:
    """Have the next refresh and the next search for challenges meet these facts, though they are not new."""
    if oldest := Memory.objects.filter(pk__in=facts).aggregate(first=Min("changed"))["first"]:
        model.vetted = min(model.vetted, oldest - 1)
    model.seen, model.stale_cause = model.seen and 0, Cause.NEW_KNOWLEDGE
    model.save(update_fields=["seen", "vetted", "stale_cause"])


@acting_as(OWNER)  # the verdict is stored, so it must not be reached through one caller's tags
def update_staleness(models: Sequence[MentalModel]) -> None:
    """Check these models of one bank against the changes that they have not met, and store the result."""
    mark_new_guidance(models)
    fresh = [model for model in models if not cause_to_refresh(model)]
    if not fresh:
        return
    bank = fresh[0].bank
    now = latest_change(bank)  # read first: what commits meanwhile is checked next time
    if not Memory.objects.filter(bank=bank, changed__gt=min(model.weighed for model in fresh)).exists():
        return
    causes: dict[int, str] = dict.fromkeys(_citing_changed_evidence(fresh), Cause.EVIDENCE_CHANGED)
    causes |= dict.fromkeys(_with_changed_passages(fresh) - causes.keys(), Cause.NEW_KNOWLEDGE)
    with_excerpts = set(Excerpt.objects.filter(model__in=fresh).values_list("model", flat=True))
    by_scope = defaultdict(list)
    for model in fresh:
        if model.pk not in causes:
            scope = scope_of(model)
            by_scope[repr(scope.groups), scope.types, model.weighed].append(model)
    for group in by_scope.values():
        changes = scope_of(group[0]).memories().filter(changed__gt=group[0].weighed, profile_of=None)
        asking = [model for model in group if model.pk not in with_excerpts]
        stale = _with_relevant_changes(asking, changes, UserChats(scope_of(group[0])))
        stale += [model.pk for model in asking if model.pk not in stale and engines.may_want_changes(model)]
        if Fact.objects.filter(bank=bank, changed__gt=group[0].weighed, speaker="").exists():
            stale += [model.pk for model in group if model.pk not in stale and _has_newer_evidence(model)]
        causes |= dict.fromkeys(stale, Cause.NEW_KNOWLEDGE)
    _store_causes(fresh, causes, now)


@acting_as(OWNER)
def mark_new_guidance(models: Iterable[MentalModel]) -> bool:
    """Mark the fresh models that an LLM would now write under other guidance. Returns whether any was."""
    outdated = [model for model in models if not cause_to_refresh(model) and has_new_guidance(model)]
    for model in outdated:
        _store_causes([model], {model.pk: Cause.GUIDANCE_CHANGED}, model.weighed)
    return bool(outdated)


def _citing_changed_evidence(models: list[MentalModel]) -> QuerySet:
    """The keys of the models that cite a memory which has changed."""
    checked_up_to = F("block__revision__model__weighed")
    cited = Citation.objects.filter(block__revision__in=[model.revision_id for model in models])
    changed = cited.filter(Q(fact__changed__gt=checked_up_to) | Q(belief__changed__gt=checked_up_to))
    return changed.values_list("block__revision__model", flat=True).distinct()


def _with_changed_passages(models: list[MentalModel]) -> set[int]:
    """The keys of the models that show a document, or a passage of one, in which any fact has changed."""
    weighed = {model.pk: model.weighed for model in models}
    changed = Fact.objects.filter(bank=models[0].bank, changed__gt=min(weighed.values()))
    documents = dict(changed.values_list("chunk__part__document").annotate(Max("changed")).order_by())
    chunks = dict(changed.filter(speaker="").values_list("chunk").annotate(Max("changed")).order_by())
    excerpts = Excerpt.objects.filter(among(documents, "document"), model__in=models)
    cited = Citation.objects.filter(
        among(chunks, "fact__chunk"), block__revision__in=[model.revision_id for model in models]
    )
    changes = [(key, documents[document]) for key, document in excerpts.values_list("model", "document")]
    changes += [
        (key, chunks[chunk])
        for key, chunk in cited.values_list("block__revision__model", "fact__chunk").order_by().distinct()
    ]
    return {key for key, change in changes if change > weighed[key]}


def _has_newer_evidence(model: MentalModel) -> bool:
    """Whether a new note, or a new edition's row, bears on a fact that a model cites."""
    cited = Citation.objects.filter(block__revision=model.revision_id).values("fact")
    asked = scope_of(model), Memory.objects.filter(pk__in=cited), model.weighed
    return bool(newer_rows(*asked) or newer_notes(*asked))


def _with_relevant_changes(
    models: list[MentalModel], changes: QuerySet[Memory], chats: UserChats
) -> list[int]:
    """The keys of the models to whose questions one of these changes is relevant."""
    questions, stale_keys = {model.pk: model.question for model in models}, []
    rows = changes.iterator(CHANGES_AT_ONCE)
    while questions and (batch := list(islice(rows, CHANGES_AT_ONCE))):
        vectors = np.array([memory.embedding for memory in batch], dtype=np.float32)
        named = keys_by_entity(batch)
        for key, text in list(questions.items()):
            question = Question.parse(text, {})
            nearest = [batch[at] for at in np.argsort(-(vectors @ question.vector))[:NEAREST_CHANGES]]
            is_relevant = frozenset(question.topic) in named or question.any_relevant(nearest)
            if is_relevant or chats.chances(question, nearest, CHANGES_JUDGED):
                stale_keys.append(key)
                del questions[key]
    return stale_keys


def _store_causes(models: list[MentalModel], causes: dict[int, str], now: int) -> None:
    """Store each model's cause. It is a cache, so it needs no lock: a row that has moved on is left alone."""
    by_state = defaultdict(list)
    for model in models:
        by_state[model.seen, model.weighed, causes.get(model.pk, "")].append(model.pk)
        model.weighed, model.stale_cause = now, causes.get(model.pk, "")
    for (seen, weighed, cause), keys in by_state.items():
        unmoved = MentalModel.objects.filter(pk__in=keys, seen=seen, weighed=weighed, stale_cause="")
        with transaction.atomic():  # a row that a writer holds is skipped: waiting for it could deadlock
            unlocked = list(
                unmoved.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True)
            )
            MentalModel.objects.filter(pk__in=unlocked).update(weighed=now, stale_cause=cause)
