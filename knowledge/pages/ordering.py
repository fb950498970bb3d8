"""The order of a folder: by name, with numbers by value, and a document's chapters as it has them."""

import re
from collections import defaultdict
from collections.abc import Sequence

from django.db.models import F, OuterRef, Subquery

from knowledge.models import Citation, Excerpt, Node
from memory.index import among


def natural(name: str) -> list[tuple[str, int, str]]:
    """A sort key that puts "4.2" before "4.10"."""
    runs = re.findall(r"(\D*)0*(\d*)", name.casefold())
    return [(words, len(number), number) for words, number in runs]


def in_reading_order(nodes: Sequence[Node]) -> list[Node]:
    """Folders, then pages. Chapters stand together for as long as their names open with the same title."""
    alike = defaultdict(list)
    for node in sorted(nodes, key=lambda node: natural(node.name)):
        alike[node.parent_id, node.name.partition(": ")[0]].append(node)
    places = _places(
        [node.model_id for own in alike.values() if len(own) > 1 for node in own if node.model_id]
    )
    keys = {}
    for own in alike.values():
        firsts: dict[int, Node] = {}
        for node in own:
            document, place = places.get(node.model_id or 0, (-node.pk, 0))
            keys[node] = node.is_page, natural(firsts.setdefault(document, node).name), place
    return sorted(nodes, key=keys.__getitem__)


def _places(models: list[int]) -> dict[int, tuple[int, int]]:
    """By the key of each model that shows a document: the document's key, and where in it the text begins."""
    cited = Citation.objects.filter(
        block__revision=OuterRef("model__revision"), fact__chunk__part__document=OuterRef("document")
    )
    start = F("fact__chunk__part__start") + F("fact__chunk__start") + F("fact__start")
    first = cited.order_by("block__position", "pk").values(place=start)[:1]
    excerpts = Excerpt.objects.filter(among(models, "model"), is_left_out=False).annotate(
        place=Subquery(first)
    )
    rows = excerpts.values_list("model", "document", "place") if models else []
    return {model: (document, place) for model, document, place in rows if place is not None}
