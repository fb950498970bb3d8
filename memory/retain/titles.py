"""A document's title. Readers see it, so it is never an excerpt of the text."""

import re

from memory.formats.markdown import MAX_CONTEXT_LENGTH, NUMBERING, body_start, front_matter_title
from memory.retain.request import Item
from memory.text.segments import plain_text

OPENING_HEADING = r"^\W*?#{1,3} +(.+)"


def title_of(item: Item) -> str:
    heading = re.match(OPENING_HEADING, item.content[body_start(item.content) :][:1000])
    title = item.metadata.get("title") or front_matter_title(item.content)
    title = title or (NUMBERING.sub("", plain_text(heading[1])) if heading else "")
    if not (title or item.document_id):  # the id that it is given will tell a reader nothing
        title = item.metadata.get("file_name", "")
    return title[:MAX_CONTEXT_LENGTH]
