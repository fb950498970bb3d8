"""Which memories an LLM should read for a page. The net is wide, since it leaves out what is not wanted."""

from dataclasses import replace

import numpy as np
from django.db.models import Count, Q

from knowledge.models import Citation, MentalModel
from knowledge.refresh.relevance import Question, keys_by_entity
from knowledge.refresh.triggers import scope_of
from memory import index
from memory.models import Memory, Mention
from memory.scope import Scope
from memory.text.terms import terms_of

# None of these is tuned. A needless memory costs some tokens, and a missed one leaves a page wrong.
MIN_QUICK_SCORE = 0.4
MIN_CITED_COSINE = 0.6  # with something that the page says
MIN_CITED_SHARE = 1 / 3  # of the facts that name an entity: from here, the page tells of that entity
NEAREST_READ = NEWEST_READ = 200


def readable_scope(scope: Scope) -> Scope:
    """A page of observations also reads the facts that no observation states yet, or ever will."""
    is_of_observations = scope.types == (Memory.Type.OBSERVATION,)
    return replace(scope, types=(*scope.types, *Memory.FACT_TYPES)) if is_of_observations else scope


def changed_since(scope: Scope, change: int, question: Question) -> set[int]:
    """The keys of the memories that changed after this: the nearest to the question, and the newest."""
    changed = scope.memories().filter(changed__gt=change, profile_of=None)
    keys = set(changed.order_by("-changed", "-pk").values_list("pk", flat=True)[:NEWEST_READ])
    if len(keys) == NEWEST_READ:
        keys.update(index.nearest(changed, question.vector, NEAREST_READ, exact=index.is_small(changed)))
    return keys


def has_changes_of_interest(model: MentalModel) -> bool:
    question = Question.parse(model.question, {})
    keys = changed_since(readable_scope(scope_of(model)), model.weighed, question)
    return bool(keys and of_interest(model, question, list(Memory.objects.filter(index.among(keys)))))


def of_interest(model: MentalModel, question: Question, memories: list[Memory]) -> set[int]:
    """The keys of those that are near the question or the page's text, or name one of its subjects."""
    keys = {memory.pk for memory in memories if question.quick_score(memory) >= MIN_QUICK_SCORE}
    asked = {*question.topic, *terms_of(model.name)}
    keys.update(key for name, named in keys_by_entity(memories).items() if name & asked for key in named)
    citations = Citation.objects.filter(block__revision=model.revision_id)
    cited = set() if model.seen is None else set(citations.values_list("fact", flat=True))
    if not (cited and memories):
        return keys
    vectors = np.array(
        Memory.objects.filter(index.among(cited)).values_list("embedding", flat=True), np.float32
    )
    for memory in memories:
        if len(vectors) and (vectors @ np.array(memory.embedding, np.float32)).max() >= MIN_CITED_COSINE:
            keys.add(memory.pk)
    naming = Mention.objects.filter(index.among((memory.pk for memory in memories), "memory"))
    subjects = _subjects(cited, set(naming.values_list("entity", flat=True)))
    return keys | set(naming.filter(entity__in=subjects).values_list("memory", flat=True))


def _subjects(cited: set[int], entities: set[int]) -> list[int]:
    """Of these entities, those of which a page that cites these facts says a good part of what is known."""
    on_page = Mention.objects.filter(index.among(cited, "memory"), index.among(entities, "entity"))
    mentions = Mention.objects.filter(entity__in=on_page.values("entity"), memory__type__in=Memory.FACT_TYPES)
    counts = mentions.values_list("entity").annotate(
        known=Count("pk"), said=Count("pk", filter=Q(memory__in=cited))
    )
    return [entity for entity, known, said in counts if said >= MIN_CITED_SHARE * known]
