"""Which mental models a reflect may read, and how far each can be relied on."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet

from knowledge.models import Block, MentalModel, Review, Wording
from knowledge.pages.revisions import body_of, cited_blocks, open_reviews
from knowledge.pages.visibility import visible_models
from knowledge.reflect.question_matching import same_question_score, vector_of
from knowledge.reflect.request import ReflectRequest
from knowledge.refresh.staleness import is_stale
from memory.scope import Scope

# A wording is one way to ask a model's question. Only this many of the nearest are tested for being the same.
WORDINGS_COMPARED = 3


@dataclass
class ModelMatch:
    """A mental model whose question is near the one asked."""

    model: MentalModel
    same_question_score: float  # above 0 when it answers this very question

    @cached_property
    def blocks(self) -> list[Block]:
        return cited_blocks(self.model.revision)

    @property
    def text(self) -> str:
        return body_of(self.blocks)

    @cached_property
    def challenges(self) -> list[Review]:
        return list(open_reviews(self.model).filter(kind=Review.Kind.CHALLENGE))

    @cached_property
    def is_stale(self) -> bool:
        """Whether it may be out of date. What a person wrote never is: only a challenge puts it in doubt."""
        return not all(block.is_pinned for block in self.blocks) and is_stale(self.model)


def readable_models(scope: Scope, request: ReflectRequest) -> QuerySet[MentalModel]:
    if request.exclude_mental_models:
        return MentalModel.objects.none()
    models = visible_models(scope).filter(revision__isnull=False)
    return models.exclude(public_id__in=request.exclude_mental_model_ids)


def nearest_models(models: QuerySet[MentalModel], question: str, count: int) -> list[ModelMatch]:
    """The mental models nearest to a question.

    Those that answer this very question come first, and among those, the ones with a pinned block.
    """
    wordings = [
        *models.values_list("pk", "question"),
        *Wording.objects.filter(model__in=models).values_list("model", "text"),
    ]
    near = sorted((-float(vector_of(question) @ vector_of(text)), key, text) for key, text in wordings)
    cosines = {key: -distance for distance, key, _ in reversed(near)}
    scores: dict[int, float] = defaultdict(float)
    compared = near[:WORDINGS_COMPARED]
    # What is left of a text while erasure hides a block of it may no longer answer its question.
    waiting = Review.objects.filter(model__in=[key for _, key, _ in compared], outcome="")
    unfit = set(waiting.filter(cause=Review.Cause.SOURCE_ERASED).values_list("model", flat=True))
    for _, key, text in compared:
        scores[key] = 0 if key in unfit else max(scores[key], same_question_score(question, text))
    best = sorted(cosines, key=lambda key: (-scores[key], -cosines[key], -key))[:count]
    loaded = models.select_related("bank", "revision").in_bulk(best)
    matches = [ModelMatch(loaded[key], scores[key]) for key in best if key in loaded]
    return sorted(
        matches,
        key=lambda match: not (match.same_question_score and any(block.is_pinned for block in match.blocks)),
    )
