"""Questions that readers and agents send to the curators. Like questions wait as one review."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID, uuid4

from django.db.models import Count, Min, QuerySet
from pydantic import Field

from banks.access.actors import current_actor
from banks.access.throttle import count_attempt
from banks.errors import Conflict, NotFound, Refusal
from banks.input.fields import Id, Input, Name, Tags
from banks.lock import writing
from banks.models import Bank
from banks.webhooks import emit
from knowledge.models import MentalModel, Question, Wording
from knowledge.pages import mental_models
from knowledge.pages.visibility import visible_models
from knowledge.reflect.question_matching import same_question_score, vector_of
from knowledge.reflect.wordings import MAX_WORDINGS, add_wording
from knowledge.refresh.triggers import PAGE_TRIGGER, Trigger
from memory.scope import Scope, TagFilter
from memory.secrets.masking import mask

MAX_NOTE_LENGTH = 2000
MAX_SENT_IN_AN_HOUR = 60  # questions and flags, by one sender who may not write to the bank
MAX_WAITING_FROM_ONE = 200
MAX_WAITING = 2000
WORDINGS_COMPARED = 5


class NewQuestion(Input):
    query: Name = Field(description="The question, as it was asked.")
    note: str = Field("", max_length=MAX_NOTE_LENGTH, description="What was wrong with the answer.")
    tags: Tags = Field([], description="The scope in which it was asked. Its answer gets these tags.")


class Answer(Input):
    text: mental_models.Content | None = None
    mental_model_id: Id | None = Field(
        None, description="For questions: a mental model that answers them, in place of a new one."
    )
    wordings: list[Name] | None = Field(
        None, min_length=1, description="For questions: the wordings to answer. The others keep waiting."
    )


@dataclass(frozen=True)
class LikeQuestions:
    """The questions of one review, oldest first. All have the same tags."""

    sent: list[Question]

    @property
    def first(self) -> Question:
        return self.sent[0]

    @property
    def wordings(self) -> list[tuple[str, int]]:
        """Each wording with its count, the commonest first. Letter case makes no difference."""
        spelling = {question.text.casefold(): question.text for question in reversed(self.sent)}
        return Counter(spelling[question.text.casefold()] for question in self.sent).most_common()

    @property
    def noted(self) -> list[Question]:
        return [question for question in self.sent if question.note]


def waiting_questions(scope: Scope) -> QuerySet:
    """The ids of the reviews of questions in a scope, the most asked first."""
    rows = Question.objects.filter(scope.tags(), bank=scope.bank).values("review_id")
    return rows.alias(count=Count("*"), first=Min("pk")).order_by("-count", "first").values_list("review_id")


def load_questions(bank: Bank, review_ids: QuerySet) -> list[LikeQuestions]:
    """Load a page of `waiting_questions`."""
    wanted, sent = [review_id for (review_id,) in review_ids], defaultdict(list)
    for question in Question.objects.filter(bank=bank, review_id__in=wanted).order_by("pk"):
        sent[question.review_id].append(question)
    return [LikeQuestions(sent[review_id]) for review_id in wanted if review_id in sent]


def questions_in(bank: Bank, review_id: str) -> QuerySet[Question]:
    try:
        return Question.objects.filter(bank=bank, review_id=UUID(review_id)).order_by("pk")
    except ValueError:
        return Question.objects.none()


def count_sending(bank: Bank) -> None:
    """Hold those who may not write to the bank to a rate. Call it outside a transaction."""
    if not (actor := current_actor()).may_write:
        refusal = f"You may send the curators at most {MAX_SENT_IN_AN_HOUR} questions and flags in an hour."
        count_attempt(f"send {bank.pk} {actor.name}", MAX_SENT_IN_AN_HOUR, timedelta(hours=1), refusal)


def send_question(bank: Bank, new: NewQuestion, *, counts_once: bool = False) -> Question:
    """Put a question before the curators. `counts_once` suits a person; an agent may speak for many."""
    count_sending(bank)
    new = new.model_copy(update=mask(bank, {"query": new.query, "note": new.note}))
    actor = current_actor()
    tags = sorted({*new.tags, *actor.tags})
    waiting = Question.objects.filter(bank=bank)
    in_scope = waiting.filter(tags=tags)
    like = _same_wording(new.query, set(in_scope.values_list("text", flat=True)))
    with writing(bank):
        if counts_once and (own := in_scope.filter(author=actor.name, text__iexact=new.query).first()):
            own.note = new.note.strip() or own.note
            own.save(update_fields=["note"])
            return own
        _check_room(waiting)
        joined = in_scope.filter(text__iexact=new.query).first() or in_scope.filter(text=like).first()
        fields = {"text": new.query, "note": new.note.strip(), "tags": tags, "author": actor.name}
        question = waiting.create(bank=bank, review_id=joined.review_id if joined else uuid4(), **fields)
        if not joined:
            ids = {"review_id": question.review_id, "mental_model_id": None, "page_id": None}
            emit(bank.pk, "review.opened", ids | {"kind": "question"})
    return question


def _same_wording(text: str, known: set[str]) -> str:
    """The known wording that asks the same, or none. They will share an answer, so doubt means none."""
    nearest = sorted(known, key=lambda other: -float(vector_of(text) @ vector_of(other)))
    return next((other for other in nearest[:WORDINGS_COMPARED] if same_question_score(text, other)), "")


def _check_room(waiting: QuerySet[Question]) -> None:
    actor = current_actor()
    if not actor.may_write and waiting.filter(author=actor.name).count() >= MAX_WAITING_FROM_ONE:
        raise Conflict(f"{MAX_WAITING_FROM_ONE} of your questions wait already. Let the curators catch up.")
    if waiting.count() >= MAX_WAITING:
        raise Conflict(f"{MAX_WAITING} questions wait already. Let the curators catch up.")


def models_for(question: Question) -> QuerySet[MentalModel]:
    """The mental models that may answer a question: those that its sender is sure to see."""
    return visible_models(
        Scope(question.bank, TagFilter(tags=question.tags, tags_match="all_strict").groups())
    )


def answer_questions(bank: Bank, review_id: str, answer: Answer) -> MentalModel:
    """Give a review's wordings to a new mental model, or to the one named. Reflect then answers with it."""
    if answer.mental_model_id and answer.text:
        raise Refusal("Give an answer or choose a mental model, not both.")
    with writing(bank):
        sent = list(questions_in(bank, review_id))
        if answer.wordings is not None:
            chosen = {text.casefold() for text in answer.wordings}
            sent = [question for question in sent if question.text.casefold() in chosen]
        if not sent:
            raise NotFound(f"No such question waits in the review {review_id!r}.")
        like = LikeQuestions(sent)
        model = _chosen_model(like, answer.mental_model_id) or _new_model(like, answer.text)
        _give_wordings(model, [text for text, _ in like.wordings[:MAX_WORDINGS]])
        Question.objects.filter(pk__in=[question.pk for question in sent]).delete()
    return model


def dismiss_questions(bank: Bank, review_id: str) -> None:
    with writing(bank):
        if not questions_in(bank, review_id).delete()[0]:
            raise NotFound(f"No question waits in the review {review_id!r}.")


def _chosen_model(like: LikeQuestions, model_id: str | None) -> MentalModel | None:
    if not model_id:
        return None
    model = mental_models.find_model(like.first.bank, model_id)
    if not models_for(like.first).filter(pk=model.pk).exists():
        raise Refusal(f"“{model.name}” lies outside the tags of those who asked, so they would not get it.")
    return model


def _new_model(like: LikeQuestions, text: str | None) -> MentalModel:
    """What the bank writes needs approval: it had no good answer, so its draft may only be related."""
    asked, trigger = like.wordings[0][0], Trigger.model_validate(PAGE_TRIGGER)
    new = mental_models.NewModel(
        name=asked,
        source_query=asked,
        content=text,
        tags=like.first.tags,
        trigger=trigger,
        needs_approval=not (text and text.strip()),
    )
    return mental_models.create_model(like.first.bank, new)[0]


def _give_wordings(model: MentalModel, texts: list[str]) -> None:
    """Add the wordings, and take them from any other model with these tags, which answered them badly."""
    for text in texts:
        Wording.objects.filter(bank=model.bank, model__tags=model.tags, text__iexact=text).delete()
        if text.casefold() != model.question.casefold():
            add_wording(model.bank, model.public_id, text)
