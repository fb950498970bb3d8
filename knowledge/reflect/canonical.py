"""Canonical answers: the question that a mental model answers gets its text, word for word."""

from typing import TypedDict

from banks import operations
from banks.access.actors import current_actor
from banks.lock import writing
from banks.models import Directive, Operation
from knowledge.models import MentalModel
from knowledge.models.canonical import Clearance
from knowledge.pages.editing import digest_of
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
    nearest: list[ModelMatch], request: ReflectRequest, directives: list[Directive]
) -> ModelMatch | None:
    """The mental model whose text may be given as the answer, word for word, if there is one."""
    if request.context or request.response_schema:
        return None
    for match in (match for match in nearest if match.same_question_score):
        if match.challenges:
            return None  # another model's text would hide the challenge
        if match.blocks and not match.is_stale:
            fits = count_tokens(match.text) <= request.max_tokens
            return match if fits and _keeps_directives(match, directives) else None
    return None


def _keeps_directives(match: ModelMatch, directives: list[Directive]) -> bool:
    """Whether the text is known to keep every directive. Missing checks are queued, for the next caller."""
    model = match.model
    verdicts = _stored_verdicts(model, match.text, directives)
    unchecked = [str(directive.public_id) for directive in directives if directive not in verdicts]
    if unchecked and current_engine().broken_directives and current_actor().may_write:
        with writing(model.bank):
            for directive_id in unchecked:
                payload = Payload(mental_model_id=model.public_id, directive_id=directive_id)
                operations.enqueue(model.bank, KIND, payload, lane=f"check-{model.pk}-{directive_id}")
    return not unchecked and all(verdicts.values())


def _stored_verdicts(model: MentalModel, text: str, directives: list[Directive]) -> dict[Directive, bool]:
    stored = dict(model.clearances.values_list("digest", "is_kept")) if directives else {}
    digests = {directive: _digest(text, directive) for directive in directives}
    return {directive: stored[digest] for directive, digest in digests.items() if digest in stored}


def _digest(text: str, directive: Directive) -> str:
    return digest_of(f"{directive.content}\0{text}")


def check_directive(operation: Operation) -> None:
    """Ask the engine whether a mental model's text keeps one directive, and store the verdict."""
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
