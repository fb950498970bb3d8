"""Find the statements that bear on a question, and say how much."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache

from django.db.models import Q

from knowledge.refresh.user_chats import UserChats
from knowledge.statements import MIN_PAGE_RELEVANCE, Statement
from memory import index
from memory.inference import embed_query
from memory.inference.networks import Vectors
from memory.inference.remembering import rerank
from memory.models import Memory, Mention
from memory.queries.citing import facts_behind
from memory.recall import RecallRequest, recall
from memory.scope import Scope
from memory.text.layout import Layout
from memory.text.terms import terms_of

# Relevance is the cosine, plus these for naming the question's topic and for answering it.
TOPIC_IN_TEXT_BONUS = 0.25
TOPIC_IN_TITLE_BONUS = 0.15
BONUS_PER_LOGIT = 0.03  # for each of the reranker's logits between the two below
MIN_LOGIT, MAX_LOGIT = -8.0, 2.0
ENTITY_BONUS = 0.1  # times the quick score, for a mention of the entity that is the whole topic
ANSWER_BONUS = 0.4  # times the chance that a user's statement answers
ALREADY_CITED_BONUS = 0.08  # so that a page does not flicker over small differences

MAX_RERANKED, MAX_JUDGED = 100, 30
PER_DOCUMENT_ROUND = 12  # memories taken from one document before the others have their turn
UNLIMITED_TOKENS = 10**6

# The words that ask about a topic without being it. spaCy's tags are no help: it misreads questions.
QUESTION_FILLER = re.compile(
    r"\b(?:we|you|i|they) \w+|\b\w{3,}ed\b(?= *(?:[?,.]|$))|\b(?:uses?|works?|know[ns]?|get|need|happens?)\b",
    re.IGNORECASE,
)

_vector_of = lru_cache(maxsize=4096)(embed_query)  # every change is compared with every page's question


def topic_terms(question: str) -> list[str]:
    """The terms of what a question is about."""
    return terms_of(QUESTION_FILLER.sub("", question)) or terms_of(question)


@dataclass(frozen=True)
class Question:
    """A mental model's question, ready to score memories against."""

    text: str
    vector: Vectors
    topic: dict[str, float]  # the terms of what it is about, with weights that add up to one

    @classmethod
    def parse(cls, text: str, rarity: dict[str, float]) -> "Question":
        weights = {term: rarity.get(term, 1) for term in topic_terms(text)}
        total = sum(weights.values())
        return cls(text, _vector_of(text), {term: weight / total for term, weight in weights.items()})

    def quick_score(self, memory: Memory) -> float:
        """A memory's relevance, less the reranker's part."""
        cosine = float(self.vector @ memory.embedding)
        in_text = self._topic_share(memory.text)
        in_title = self._topic_share(" ".join(Layout.of(memory).headings[:2]))
        return cosine + TOPIC_IN_TEXT_BONUS * in_text + TOPIC_IN_TITLE_BONUS * in_title

    def relevance(self, memories: list[Memory]) -> list[float]:
        logits = rerank(self.text, [index.searched_text(memory) for memory in memories])
        return [
            self.quick_score(memory) + BONUS_PER_LOGIT * (min(max(logit, MIN_LOGIT), MAX_LOGIT) - MIN_LOGIT)
            for memory, logit in zip(memories, logits, strict=True)
        ]

    def any_relevant(self, memories: list[Memory]) -> bool:
        """Whether any of these belongs on the page. The reranker reads only those that it could decide."""
        scores = {memory: self.quick_score(memory) for memory in memories}
        if max(scores.values(), default=0) >= MIN_PAGE_RELEVANCE:
            return True
        floor = MIN_PAGE_RELEVANCE - BONUS_PER_LOGIT * (MAX_LOGIT - MIN_LOGIT)
        near = [memory for memory, score in scores.items() if score >= floor]
        return bool(near) and max(self.relevance(near)) >= MIN_PAGE_RELEVANCE

    def _topic_share(self, text: str) -> float:
        return sum(self.topic.get(term, 0) for term in set(terms_of(text)))


def relevant_statements(text: str, scope: Scope, cited: set[int]) -> list[Statement]:
    """Find a question's statements, best first."""
    request = RecallRequest(query=text, budget="high", max_tokens=UNLIMITED_TOKENS)
    recalled = recall(scope, request, rerank=False)
    question = Question.parse(text, recalled.query.keywords.weights)
    chats = UserChats(scope)
    said = {*cited, *chats.candidates(question)}
    pool = _load_with_facts(scope, Q(pk__in=said | {result.key for result in recalled.results}))
    ranked = sorted(pool, key=lambda memory: (memory.pk not in cited, -question.quick_score(memory)))
    best = _best_across_documents(ranked, pool)
    scores = dict(zip(best, question.relevance(best), strict=True))
    scores |= {memory: question.quick_score(memory) for memory in pool.keys() - scores if memory.pk in cited}
    # What names the very thing asked about belongs on its page, by whichever of its names.
    named = keys_by_entity(list(pool)).get(frozenset(question.topic), set())
    for memory in (memory for memory in pool if memory.pk in named):
        floor = MIN_PAGE_RELEVANCE + ENTITY_BONUS * question.quick_score(memory)
        scores[memory] = max(scores.get(memory, 0), floor)
    for memory, chance in chats.chances(question, [m for m in pool if m.pk in said], MAX_JUDGED).items():
        scores[memory] = max(scores.get(memory, 0), MIN_PAGE_RELEVANCE + ANSWER_BONUS * chance)
    statements = [
        Statement(memory, pool[memory], score + ALREADY_CITED_BONUS * (memory.pk in cited))
        for memory, score in scores.items()
    ]
    return sorted(statements, key=lambda statement: (-statement.relevance, statement.key))


def keys_by_entity(memories: list[Memory]) -> dict[frozenset[str], set[int]]:
    """The keys of these memories, under the terms of each entity that they mention."""
    keys = defaultdict(set)
    for name, key in Mention.objects.filter(memory__in=memories).values_list("entity__name", "memory"):
        keys[frozenset(terms_of(name))].add(key)
    return keys


def _load_with_facts(scope: Scope, condition: Q) -> dict[Memory, list[Memory]]:
    """Memories with their facts. One whose facts the scope hides could not be cited, and is left out."""
    memories = list(
        scope.memories_for_pk_lookup()
        .filter(condition, profile_of=None)
        .select_related("chunk__part__document")
    )
    facts = facts_behind(scope, memories)
    return {memory: facts[memory.pk] for memory in memories if facts[memory.pk]}


def _best_across_documents(ranked: list[Memory], facts: dict[Memory, list[Memory]]) -> list[Memory]:
    """The best few of each document, so that one long document cannot crowd out the rest."""
    taken: Counter[int] = Counter()
    rounds = {}
    for memory in ranked:
        document = facts[memory][0].source.part.document_id
        rounds[memory] = taken[document] // PER_DOCUMENT_ROUND
        taken[document] += 1
    return sorted(ranked, key=rounds.__getitem__)[:MAX_RERANKED]
