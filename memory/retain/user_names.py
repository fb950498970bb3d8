"""Know the user by name: from an item's context, from their own words, or from an earlier chat.

An earlier chat counts only under the very same tags, and only while all such chats give one name. A fact
keeps the name that it gives or borrows, so that memory/erasure/user_names.py can take a name back.
"""

from dataclasses import replace

from banks.models import Bank
from memory.models import Fact, Part
from memory.retain.engines import is_pasted
from memory.retain.engines.contract import Passage, UserName
from memory.text.introductions import introduction_in
from memory.text.speakers import Speakers, user_named_in


class UserNames:
    """For the passages of one batch, in order: the facts of the earlier ones are not yet stored."""

    def __init__(self, bank: Bank) -> None:
        self.bank = bank
        self.given: dict[tuple[str, ...], set[tuple[str, int]]] = {}  # by tags: names, with their documents

    def with_user(self, passage: Passage, part: Part) -> Passage:
        speakers = Speakers.of(self.bank, passage.context)
        own = [segment for segment in passage.segments if speakers.is_user(segment)]
        if name := user_named_in(passage.context):
            user = UserName(name, is_borrowed=False, given_at=None)
        elif not own:
            return passage
        elif (found := introduction_in(own, passage.text)) and not is_pasted(found[1], passage.segments):
            user = UserName(found[0], is_borrowed=True, given_at=found[1])
        else:
            name = self._known_name(part)
            return replace(passage, user=UserName(name, is_borrowed=True, given_at=None)) if name else passage
        if own:
            self.given.setdefault(tuple(part.tags), set()).add((user.name, part.document_id))
        return replace(passage, user=user)

    def _known_name(self, part: Part) -> str:
        """The name that this document gave, else the one that its tags did. Blank if there are several."""
        givers = Fact.objects.valid().filter(bank=self.bank, tags=part.tags).exclude(given_name="")
        recent = self.given.get(tuple(part.tags), set())
        names = {name for name, _ in recent} | set(givers.values_list("given_name", flat=True).distinct())
        if len({name.split()[0] for name in names}) > 1 or sum(" " in name for name in names) > 1:
            in_document = givers.filter(chunk__part__document=part.document_id)
            names = {name for name, document in recent if document == part.document_id}
            names |= set(in_document.values_list("given_name", flat=True))
            return names.pop() if len(names) == 1 else ""
        return max(names, key=len, default="")
