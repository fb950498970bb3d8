"""A document's title. Readers see it, so it is never an excerpt of the text."""

import re

from django.db.models import Q, QuerySet

from memory.models import Document
from memory.retain.markdown import LONGEST_CONTEXT, NUMBERING
from memory.retain.request import Item
from memory.segments import plain_text

OPENING_HEADING = r"^\W*?#{1,3} +(.+)"


def title_of(item: Item) -> str:
    heading = re.match(OPENING_HEADING, item.content[:1000])
    title = item.metadata.get("title") or (NUMBERING.sub("", plain_text(heading[1])) if heading else "")
    if not (title or item.document_id):  # the id that it is given will tell a reader nothing
        title = item.metadata.get("file_name", "")
    return title[:LONGEST_CONTEXT]


def clear_excerpt_titles(documents: QuerySet[Document]) -> None:
    """Clear the titles that 1.0.0 made of a document's first words. A migration calls this too."""
    has_title = (
        Q(parts__metadata__title__regex=".")
        | Q(parts__metadata__file_name__regex=".")
        | Q(parts__chunks__start=0, parts__chunks__text__regex=OPENING_HEADING)
    )
    titled = documents.filter(has_title, parts__is_retired=False, parts__start=0)
    documents.exclude(title="").exclude(pk__in=titled).update(title="")
