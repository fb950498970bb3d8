"""The tools retain, recall and reflect."""

from typing import Any, Literal

from pydantic import Field

from banks import llm
from banks.access.actors import current_actor
from banks.input.fields import Id, Tags, Text, Time
from banks.models import Bank, Operation
from hindsight_web.mcp.tool import TagsWanted, Tool
from knowledge.api import reflect as reflect_api
from knowledge.passages.quoting import day_of
from knowledge.reflect import ReflectRequest, reflect
from knowledge.reflect import reply as reflection
from knowledge.reflect.engines.contract import Source
from memory.api import recall as recall_api
from memory.api import retain as retain_api
from memory.models import Document
from memory.queries.results import RecallResult
from memory.recall import RecallRequest, recall
from memory.recall import reply as recollection
from memory.recall.request import Budget, QueryText
from memory.retain import Item, RetainRequest, retain
from memory.scope import Match

EFFORT = "How hard to search."
MATCHING = "With _strict, what has no tag is left out; with all, every tag is needed."


class Retain(Tool):
    """Remember a text: a fact, a decision, a preference, a conversation or a whole document. Write so that
    it stands alone, with names in place of pronouns. Its facts are extracted, and pages follow later."""

    name = "retain"
    access = retain_api.Retain.post.access

    content: Text
    context: str = Field("", description="Where it comes from, such as 'call with Noor'.")
    timestamp: Time | None = Field(None, description="When it was said, if not now.")
    tags: Tags = []
    document_id: Id | None = Field(None, description="The same id again replaces that document's text.")
    update_mode: Literal["replace", "append"] = "replace"
    in_background: bool = Field(False, description="Return before the facts are extracted. For long texts.")
    _operation: Operation

    def run(self, bank: Bank) -> str:
        item = Item.model_validate(dict(self) | {"tags": [*self.tags, *current_actor().tags] or None})
        retain_api.check_items_keep_to_tags(bank, [item])
        wanted = RetainRequest.model_validate({"items": [item], "async": self.in_background})
        operation = self._operation = retain(bank, wanted)
        documents = Document.objects.filter(pk__in=operation.payload["documents"])
        saved = "".join(f" as document {document.public_id}" for document in documents)
        if masked := operation.result.get("secrets_masked"):
            saved += f", without its passwords, keys and card numbers ({masked} masked)"
        if self.in_background:
            return f"Saved{saved}. Its facts are being extracted."
        return f"Saved{saved}. New facts: {operation.result.get('facts', 0)}."

    def audited(self) -> dict[str, Any]:
        return {"operation_id": self._operation.public_id}


class Recall(Tool):
    """Search the memory by meaning, keyword, name and date. Gives facts and observations, best first, one
    to a line with its id. Use it before answering anything that earlier talks or documents may bear on."""

    name = "recall"
    access = recall_api.Recall.post.access

    query: QueryText
    max_tokens: int = Field(1000, ge=1, le=32_000, description="Of the memories' text.")
    budget: Budget = Field("mid", description=EFFORT)
    types: list[Literal["world", "experience", "observation", "opinion"]] = []
    as_of: Time | None = Field(None, description="Give what held at this time.")
    tags: TagsWanted = []
    tags_match: Match = Field("any", description=MATCHING)

    def run(self, bank: Bank) -> str:
        wanted = RecallRequest.model_validate(dict(self) | {"include": {"entities": None}})
        reply = recollection.reply_to(wanted, recall(wanted.scope(bank), wanted))
        return "\n".join(map(_line, reply.results)) or "Nothing was found."


class Reflect(Tool):
    """Answer a question from the bank's pages, observations and facts, under its directives, with numbered
    sources. Slower than recall: use it for a conclusion rather than for the raw memories."""

    name = "reflect"
    access = reflect_api.Reflect.post.access

    query: QueryText
    context: str = Field("", description="The situation in which you ask.")
    max_tokens: int = Field(1000, ge=1, le=32_000, description="Of the answer.")
    budget: Budget = Field("low", description=EFFORT)
    tags: TagsWanted = []
    tags_match: Match = Field("any", description=MATCHING)

    @classmethod
    def only_reads(cls) -> bool:
        """For a caller who may write, an LLM's answer can form an opinion, or replace one."""
        return not (current_actor().may_write and llm.is_configured())

    def run(self, bank: Bank) -> str:
        wanted = ReflectRequest.model_validate(dict(self))
        answer = reflect(bank, wanted)
        citations = reflection.reply_to(wanted.scope(bank), wanted, answer).citations
        sources = "\n".join(map(_source, citations, answer.draft.cited))
        return f"{answer.draft.text_without_source_list}\n\n{sources}".strip()


def _line(result: RecallResult) -> str:
    when = result.occurred_start or result.mentioned_at
    notes = [
        result.type if result.type in ("observation", "opinion") else None,
        when.date().isoformat() if when else None,
        f"superseded {result.valid_until.date()}" if result.valid_until else None,
        None if result.confidence is None else f"confidence {result.confidence:.0%}",
        f"id {result.id}",
    ]
    return f"- {' '.join(result.text.split())} ({', '.join(filter(None, notes))})"


def _source(cited: reflection.Cited, source: Source) -> str:
    if cited.mental_model_id:
        return f"[{cited.number}] mental model {cited.mental_model_id}"
    documents = dict.fromkeys(f"document {quote.document_id}" for quote in cited.evidence)
    details = [*(documents or [f"memory {cited.memory_id}"]), *map(day_of, source.facts[:1])]
    return f"[{cited.number}] {', '.join(filter(None, details))}"
