"""Curators' other wordings of the question that a mental model answers."""

from uuid import UUID

from banks.access.actors import current_actor
from banks.errors import Conflict, NotFound, Refusal
from banks.lock import writing
from banks.models import Bank
from knowledge.models import Wording
from knowledge.pages.mental_models import find_model

MAX_WORDINGS = 100


def wordings_of(bank: Bank, model_id: str) -> list[Wording]:
    return list(find_model(bank, model_id).wordings.order_by("pk"))


def add_wording(bank: Bank, model_id: str, text: str) -> Wording:
    with writing(bank):
        model = find_model(bank, model_id)
        if model.wordings.filter(text__iexact=text).exists():
            raise Conflict("The mental model already has this wording.")
        if model.wordings.count() >= MAX_WORDINGS:
            raise Refusal(f"A mental model may have at most {MAX_WORDINGS} other wordings.")
        return Wording.objects.create(bank=bank, model=model, text=text, author=current_actor().name)


def remove_wording(bank: Bank, model_id: str, wording_id: UUID) -> None:
    with writing(bank):
        removed, _ = find_model(bank, model_id).wordings.filter(public_id=wording_id).delete()
    if not removed:
        raise NotFound(f"The mental model has no wording {str(wording_id)!r}.")
