"""The tools that list, search and read pages and mental models, and those that turn to the curators."""

from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Lower
from pydantic import Field

from banks.errors import NotFound, Refusal
from banks.input.fields import Count, Id, Name, Tags, Text
from banks.lock import writing
from banks.models import Bank
from hindsight_web.mcp.tool import TagsWanted, Tool, scope_of
from knowledge.api.mental_models import ModelDetail, Models
from knowledge.api.pages import Search
from knowledge.api.reviews import Questions, Reviews
from knowledge.models import MentalModel, Question, Review
from knowledge.pages.editing import propose_content
from knowledge.pages.mental_models import MAX_CONTENT_LENGTH
from knowledge.pages.revisions import body_of, content_of
from knowledge.pages.search import search_models
from knowledge.pages.tree import ancestors
from knowledge.pages.visibility import visible_models
from knowledge.refresh.staleness import stale_message
from knowledge.reviews.questions import MAX_NOTE_LENGTH, NewQuestion, send_question
from memory.inference.tokens import first_tokens
from memory.recall.request import QueryText
from memory.scope import Scope

LISTED = 100
QUESTION_TOKENS = 40
AN_ID = "Of a page or a mental model, from list_pages or search_pages."


def models_in(scope: Scope) -> QuerySet[MentalModel]:
    return (
        visible_models(scope).select_related("bank", "revision", "page__parent").order_by(Lower("name"), "pk")
    )


def find(scope: Scope, public_id: str) -> MentalModel:
    """Find a mental model by its own id or by its page's."""
    model = models_in(scope).filter(Q(public_id=public_id) | Q(page__public_id=public_id)).first()
    if model is None:
        raise NotFound(f"There is no page or mental model {public_id!r} in this bank.")
    return model


def id_of(model: MentalModel) -> str:
    return getattr(model, "page", model).public_id


def title_of(model: MentalModel) -> str:
    return " / ".join(node.name for node in ancestors(getattr(model, "page", None))) or model.name


def question_of(model: MentalModel) -> str:
    return first_tokens(" ".join(model.question.split()), QUESTION_TOKENS)


def text_of(model: MentalModel) -> str:
    """Return a mental model's text, under a line with its name, its revision and whether it is stale."""
    notes = [id_of(model), f"revision {model.revision_number}", f"{model.changed_at:%Y-%m-%d}"]
    notes += ["stale: recall may know more"] * bool(stale_message(model))
    return (
        f"# {title_of(model)} ({', '.join(notes)})\n\n{content_of(model) or 'It is not written yet.'}".strip()
    )


class ListPages(Tool):
    """List the bank's pages and mental models: standing answers that it keeps up to date, each with its id
    and the question that it answers."""

    name = "list_pages"
    access = Models.get.access

    tags: TagsWanted = []
    offset: Count = 0

    def run(self, bank: Bank) -> str:
        models, end = models_in(scope_of(bank, self.tags)), self.offset + LISTED
        lines = [
            f"- {title_of(model)} ({id_of(model)}): {question_of(model)}"
            for model in models[self.offset : end]
        ]
        if (more := models.count() - end) > 0:
            lines.append(f"{more} more follow, from offset {end}.")
        return "\n".join(lines) or "There are none."


class SearchPages(Tool):
    """Find pages and mental models by their words and meaning. Gives ids and snippets, best first."""

    name = "search_pages"
    access = Search.get.access

    query: QueryText
    limit: int = Field(5, ge=1, le=50)
    tags: TagsWanted = []

    def run(self, bank: Bank) -> str:
        hits = search_models(models_in(scope_of(bank, self.tags)), self.query, self.limit)
        lines = [f"- {title_of(hit.model)} ({id_of(hit.model)}): {hit.snippet}" for hit in hits]
        return "\n".join(lines) or "Nothing was found."


class ReadPage(Tool):
    """Read a page or a mental model, as Markdown."""

    name = "read_page"
    access = ModelDetail.get.access

    id: Id = Field(description=AN_ID)

    def run(self, bank: Bank) -> str:
        return text_of(find(Scope(bank), self.id))


class ProposeEdit(Tool):
    """Propose a change to a page or a mental model. Nothing changes until a curator accepts it. To add
    something new that you have learnt, use retain instead."""

    name = "propose_edit"
    access = Reviews.post.access
    is_destructive = False
    is_idempotent = True

    id: Id = Field(description=AN_ID)
    old_text: str = Field(
        "", description="A passage exactly as read_page gives it. Omit it to add at the end."
    )
    new_text: str = Field(description="The Markdown to put in its place; empty to remove it.")
    reason: Text = Field(max_length=500, description="A sentence for the curator.")
    _review: Review

    def run(self, bank: Bank) -> str:
        with writing(bank):
            model = find(Scope(bank), self.id)
            self._review = propose_content(model, self._edited(body_of(model.blocks())), self.reason)
        return f"The proposal {self._review.public_id} waits for a curator. Until then the text is unchanged."

    def audited(self) -> dict[str, Any]:
        return {"id": self.id, "review_id": self._review.public_id}

    def _edited(self, text: str) -> str:
        if self.old_text and (count := text.count(self.old_text)) != 1:
            remedy = "Quote more of the passage." if count else "Read the page again, and quote it exactly."
            raise Refusal(f"old_text stands {count} times in the text, and must stand once. {remedy}")
        if self.old_text:
            edited = text.replace(self.old_text, self.new_text)
        else:
            edited = f"{text.rstrip()}\n\n{self.new_text}".strip()
        if edited.strip() == text.strip():
            raise Refusal("This edit changes nothing.")
        if len(edited) > MAX_CONTENT_LENGTH:
            raise Refusal(f"A text may be at most {MAX_CONTENT_LENGTH} characters long.")
        return edited


class AskCurators(Tool):
    """Send the bank's curators a question that reflect could not answer, or answered badly. Once they have
    answered it, reflect gives their answer."""

    name = "ask_curators"
    access = Questions.post.access
    is_destructive = False

    query: Name
    note: str = Field("", max_length=MAX_NOTE_LENGTH, description="What was wrong with the answer.")
    tags: Tags = Field([], description="Those that you asked with.")
    _question: Question

    def run(self, bank: Bank) -> str:
        self._question = send_question(bank, NewQuestion(query=self.query, note=self.note, tags=self.tags))
        return "The question waits for a curator."

    def audited(self) -> dict[str, Any]:
        return {"review_id": self._question.review_id}
