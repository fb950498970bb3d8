"""Give an item the tags, authority and observation scopes of its document, where it states none."""

from dataclasses import dataclass
from typing import Any, Self

from banks.access.actors import current_actor
from banks.errors import Refusal
from banks.input import limits
from memory.models import Authority, Document, Part
from memory.retain.request import Item


@dataclass
class Labels:
    tags: set[str]  # of all the document's parts
    first: Part  # its authority and observation scopes are the document's

    @classmethod
    def of(cls, part: Part) -> Self:
        return cls(set(part.tags), part)

    @classmethod
    def of_document(cls, document: Document) -> Self:
        parts = document.current_parts()
        if document.is_retired:  # it comes back with the labels that it last had
            return cls.of(document.parts.latest("pk"))
        return cls(set().union(*parts.order_by().values_list("tags", flat=True).distinct()), parts[0])

    def fill_missing(self, item: Item, part: Part) -> None:
        if not item.states_tags:
            part.tags = sorted(self.tags)
            if len(part.tags) > limits.TAGS:
                raise Refusal(f"The document {item.document_id!r} has over {limits.TAGS} tags. Give `tags`.")
        if "authority" not in item.metadata and self.first.authority:
            part.authority = self.first.authority
            part.metadata = part.metadata | {"authority": Authority(part.authority).label}
        part.observation_scopes = part.observation_scopes or self._scopes_for(part)
        check_combinations(part)

    def _scopes_for(self, part: Part) -> Any:
        """The scopes to inherit. They share facts, so other tags and keys held to tags get none."""
        is_alike = part.tags == self.first.tags and not current_actor().tags
        return self.first.observation_scopes if is_alike else ""


def check_combinations(part: Part) -> None:
    if part.observation_scopes == "all_combinations" and len(part.tags) > limits.COMBINED_TAGS:
        raise Refusal(f"all_combinations takes at most {limits.COMBINED_TAGS} tags.")


def inherit_labels(new: list[tuple[Item, Part]], labels: Labels | None, replaced: list[Part]) -> None:
    """Fill in the labels of one document's new parts. A part whose text is unchanged keeps its own."""
    unchanged = {part.digest: Labels.of(part) for part in replaced}
    for number, (item, part) in enumerate(new):
        if not item.is_archived and (source := unchanged.get(part.digest, labels)):
            source.fill_missing(item, part)
        if not labels or (replaced and number == 0 and item.states_tags):
            labels = Labels.of(part)
        labels.tags.update(part.tags)
