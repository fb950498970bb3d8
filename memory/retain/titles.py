"""A document's title. Readers see it, so it is never an excerpt of the text."""

import re

from memory.formats.exports import name_without_id
from memory.formats.front_matter import body_start, front_matter_title
from memory.formats.markdown import MAX_CONTEXT_LENGTH, NUMBERING
from memory.retain.request import FILE_NAME, Item
from memory.text.segments import quoted_words
from memory.text.visible import visible

OPENING_HEADING = r"^\W*?(?:#{1,3} +|(?=\w.*\n={3,}\s*?(?:\n|\Z)))(.+)"
OPENING_LENGTH = 5000  # a licence may stand in a comment above the heading


def title_of(item: Item) -> str:
    heading = re.match(OPENING_HEADING, visible(item.content[body_start(item.content) :][:OPENING_LENGTH]))
    title = item.metadata.get("title") or front_matter_title(item.content)
    title = title or (NUMBERING.sub("", quoted_words(heading[1], is_said=False)) if heading else "")
    file_name = item.metadata.get(FILE_NAME, "")
    title = title or name_without_id(file_name or item.document_id or "")
    if not (title or item.document_id):  # the id that it is given will tell a reader nothing
        title = file_name
    return title[:MAX_CONTEXT_LENGTH]
