"""How a mental model came to say what it does."""

from typing import Any

from django.db.models import QuerySet

from knowledge.models import MentalModel, Revision
from knowledge.pages.revisions import NewBlock
from memory.models import Memory
from memory.text.rendering import is_heading


def published_revisions(model: MentalModel) -> QuerySet[Revision]:
    """Its published revisions, newest first."""
    return model.revisions.filter(status=Revision.Status.PUBLISHED).select_related("base").order_by("-number")


def cited_memories(blocks: list[NewBlock]) -> dict[str, list[dict[str, Any]]]:
    """The memories that these blocks state, by type, in the form that clients expect."""
    keys = {key for block in blocks if not is_heading(block.text) for key in block.memory_keys}
    by_type: dict[str, list[dict[str, Any]]] = {
        name: [] for name in (*Memory.Type.values, "directives", "mental-models")
    }
    for public_id, text, kind in (
        Memory.objects.filter(pk__in=keys).order_by("pk").values_list("public_id", "text", "type")
    ):
        by_type[kind].append({"id": str(public_id), "text": text, "type": kind, "context": None})
    return by_type
