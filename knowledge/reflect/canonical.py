"""Canonical answers: the question that a mental model answers gets its text, word for word."""

import hashlib
from typing import TypedDict

from banks import operations
from banks.access.actors import current_actor
from banks.lock import writing
from banks.models import Directive, Operation
from knowledge.models import MentalModel
from knowledge.models.canonical import Clearance
from knowledge.pages.revisions import body_of
from knowledge.reflect.engines import current_engine
from knowledge.reflect.readable_models import ModelMatch
from knowledge.reflect.request import ReflectRequest
from memory.inference import count_tokens

KIND = "check_directives"


class Payload(TypedDict):
    mental_model_id: str
    directive_id: str


def canonical_answer(
    nearest: list[ModelMatch], request: ReflectRequest, rules: list[Directive]
) -> ModelMatch | None:
    if request.context or request.response_schema:
        return None
    for standing in (match for match in nearest if match.match_score):
        if standing.challenges:
            return None  # another model's text would hide the challenge
        if standing.blocks and not standing.is_stale:
            fits = count_tokens(standing.text) <= request.max_tokens
            return standing if fits and _keeps_directives(standing, rules) else None
    return None


def _keeps_directives(standing: ModelMatch, directives: list[Directive]) -> bool:
    """What has not been checked is checked in the background, for the next caller."""
    model = standing.model
    verdicts = _stored_verdicts(model, standing.text, directives)
    unchecked = [str(directive.public_id) for directive in directives if directive not in verdicts]
    if unchecked and current_engine().broken_directives and current_actor().may_write:
        with writing(model.bank):
            for directive_id in unchecked:
                payload = Payload(mental_model_id=model.public_id, directive_id=directive_id)
                operations.enqueue(model.bank, KIND, payload, lane=f"check-{model.pk}-{directive_id}")
    return not unchecked and all(verdicts.values())


def _stored_verdicts(model: MentalModel, text: str, directives: list[Directive]) -> dict[Directive, bool]:
    stored = dict(model.clearances.values_list("digest", "is_kept")) if directives else {}
    return {
        directive: stored[digest]
        for directive in directives
        if (digest := _digest(text, directive)) in stored
    }


def _digest(text: str, directive: Directive) -> str:
    return hashlib.sha256(f"{directive.content}\0{text}".encode()).hexdigest()


def check_directive(operation: Operation) -> None:
    payload: Payload = operation.payload
    bank = operation.bank
    models = MentalModel.objects.filter(bank=bank, public_id=payload["mental_model_id"])
    directives = Directive.objects.filter(bank=bank, public_id=payload["directive_id"])
    model, directive = models.first(), directives.first()
    broken_directives = current_engine().broken_directives
    if not (model and directive and broken_directives):
        return
    text = body_of(model.blocks())
    if _stored_verdicts(model, text, [directive]):
        return
    verdict = {
        "digest": _digest(text, directive),
        "is_kept": not broken_directives(bank, [directive], text, model.question),
    }
    with writing(bank):
        if models.filter(pk=model.pk).exists() and directives.exists():
            Clearance.objects.update_or_create(bank=bank, model=model, directive=directive, defaults=verdict)
