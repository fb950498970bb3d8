"""Tell webhooks of new revisions and reviews, inside the transaction that makes them."""

from typing import Any

from banks.lock import needs_lock
from banks.webhooks import emit
from knowledge.models import MentalModel, Review


def emit_page_changed(model: MentalModel) -> None:
    emit(model.bank_id, "page.changed", _ids(model) | {"revision": model.revision_number})


@needs_lock
def open_review(review: Review) -> Review:
    """Save a new review. Every review is saved here, so that webhooks hear of each."""
    review.bank_id = review.model.bank_id
    review.save()
    emit(
        review.bank_id,
        "review.opened",
        {"review_id": review.public_id, "kind": review.kind} | _ids(review.model),
    )
    return review


def _ids(model: MentalModel) -> dict[str, Any]:
    page = getattr(model, "page", None)
    return {"mental_model_id": model.public_id, "page_id": page and page.public_id}
