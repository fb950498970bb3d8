"""Search pages by their words, and by the meaning of what they cite."""

import math
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from functools import lru_cache

from django.db.models import Min, QuerySet
from django.db.models.functions import Lower

from knowledge.models import Block, MentalModel, Node
from knowledge.pages.visibility import visible_models
from memory import index
from memory.inference import embed_query
from memory.scope import Scope
from memory.text.rendering import is_heading
from memory.text.segments import plain_text
from memory.text.terms import terms_of

MIN_BLOCK_COSINE = 0.35  # from here, a block counts without sharing a word
NAME_WEIGHT = 0.6
SNIPPET_WORDS = 36
BLOCKS_CACHED = 30_000


@dataclass(frozen=True)
class Hit:
    model: MentalModel
    score: float
    snippet: str

    @property
    def page(self) -> Node:
        return self.model.page


def search_pages(scope: Scope, text: str, limit: int, *, is_typing: bool = False) -> list[Hit]:
    pages = visible_models(scope).exclude(page=None).order_by(Lower("name"), "pk")
    return search_models(pages, text, limit, is_typing=is_typing)


def search_models(
    models: QuerySet[MentalModel], text: str, limit: int, *, is_typing: bool = False
) -> list[Hit]:
    """Rank mental models by their best block and their name. With `is_typing`, the last word is a prefix."""
    pages = {model.revision_id or -model.pk: model for model in models.select_related("page", "revision")}
    min_distance = Min(index.distance(embed_query(text), "citations__fact__embedding"))
    rows = Block.objects.filter(revision__in=pages).annotate(distance=min_distance)
    blocks = defaultdict(list)
    for revision, markdown, distance in rows.values_list("revision", "text", "distance").order_by("position"):
        blocks[revision].append((markdown, set(_terms(markdown)), -(distance or 0)))
    name_terms = {key: set(_terms(f"{page.name} {page.question}")) for key, page in pages.items()}
    page_terms = [name_terms[key].union(*(terms for _, terms, _ in blocks[key])) for key in pages]
    query_terms = _complete_last_term(terms_of(text), page_terms) if is_typing else terms_of(text)
    weights = _term_weights(query_terms, page_terms)

    def matched_weight(terms: set[str]) -> float:
        return sum(weight for term, weight in weights.items() if term in terms)

    hits = []
    for key, page in pages.items():
        scored = [
            (matched_weight(terms) + cosine * (cosine >= MIN_BLOCK_COSINE), markdown)
            for markdown, terms, cosine in blocks[key]
        ]
        best = max((score for score, _ in scored), default=0)
        if score := best + NAME_WEIGHT * matched_weight(name_terms[key]):
            prose = [pair for pair in scored if not is_heading(pair[1])]
            _, markdown = max(prose, key=lambda pair: pair[0], default=(0, ""))
            hits.append(Hit(page, score / (2 + NAME_WEIGHT), markdown))
    best_first = sorted(hits, key=lambda hit: -hit.score)[:limit]
    return [replace(hit, snippet=_snippet(hit.snippet, weights)) for hit in best_first]


def _snippet(markdown: str, weights: dict[str, float]) -> str:
    """The words around the rarest of the query's terms."""
    words = [word for word in plain_text(markdown).split() if word.strip("-|:")]
    word_weights = [sum(weights.get(term, 0) for term in terms_of(word)) for word in words]
    centre = word_weights.index(max(word_weights)) if words else 0
    start = max(0, min(centre - SNIPPET_WORDS // 3, len(words) - SNIPPET_WORDS))
    end = start + SNIPPET_WORDS
    return "… " * (start > 0) + " ".join(words[start:end]) + " …" * (end < len(words))


@lru_cache(BLOCKS_CACHED)
def _terms(text: str) -> tuple[str, ...]:
    """A text's distinct terms. Cached, or stemming would be most of the time of each search."""
    return tuple(map(sys.intern, set(terms_of(text))))


def _complete_last_term(terms: list[str], pages: list[set[str]]) -> list[str]:
    """Replace a last term that no page has with the commonest term that starts with it."""
    if not terms or any(terms[-1] in page for page in pages):
        return terms
    completions = Counter(term for page in pages for term in page if term.startswith(terms[-1]))
    return [*terms[:-1], max(sorted(completions), key=completions.__getitem__, default=terms[-1])]


def _term_weights(terms: list[str], pages: list[set[str]]) -> dict[str, float]:
    """Weigh each term by its rarity among the pages. The weights add up to one."""
    rarity = {term: math.log(2 + len(pages) / (1 + sum(term in page for page in pages))) for term in terms}
    return {term: value / sum(rarity.values()) for term, value in rarity.items()}
