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
from memory.inference import embed, embed_query
from memory.inference.networks import Vectors
from memory.scope import Scope
from memory.text.rendering import heading_level, is_heading
from memory.text.segments import plain_text
from memory.text.terms import terms_of

MIN_COSINE = 0.35  # from here, a block or a name counts without sharing a word
NAME_WEIGHT = 0.6
SNIPPET_WORDS = 36
BLOCKS_CACHED = 30_000


@dataclass(frozen=True)
class Hit:
    model: MentalModel
    score: float
    snippet: str
    block_id: str  # of the block that matches best; blank when the name matches better

    @property
    def page(self) -> Node:
        return self.model.page


@dataclass(frozen=True)
class ScoredBlock:
    key: int
    public_id: str
    text: str
    score: float


NO_BLOCK = ScoredBlock(0, "", "", 0)


def search_pages(scope: Scope, text: str, limit: int, *, is_typing: bool = False) -> list[Hit]:
    pages = visible_models(scope).exclude(page=None).order_by(Lower("name"), "pk")
    return search_models(pages, text, limit, is_typing=is_typing)


def search_models(
    models: QuerySet[MentalModel], text: str, limit: int, *, is_typing: bool = False
) -> list[Hit]:
    """Rank mental models by their best block and their name. With `is_typing`, the last word is a prefix."""
    search, hits = Search(models, text, is_typing=is_typing), []
    for key, page in search.pages.items():
        blocks, by_name = search.scored_blocks(key) or [NO_BLOCK], search.name_score(key)
        best = max(blocks, key=lambda block: block.score)
        if score := best.score + NAME_WEIGHT * by_name:
            shown = best if best.score > by_name else replace(blocks[0], public_id="")
            hits.append(Hit(page, score / (2 + 2 * NAME_WEIGHT), shown.text, shown.public_id))
    best_first = sorted(hits, key=lambda hit: -hit.score)[:limit]
    return [replace(hit, snippet=_snippet(hit.snippet, search.weights)) for hit in best_first]


def search_blocks(models: QuerySet[MentalModel], text: str, limit: int) -> list[ScoredBlock]:
    """The blocks that match best, each read under its headings and its mental model's name."""
    search = Search(models, text)
    blocks = [block for key in search.pages for block in search.scored_blocks(key)]
    return sorted((block for block in blocks if block.score), key=lambda block: -block.score)[:limit]


class Search:
    """One query against the blocks of some mental models, which are keyed by their revisions."""

    def __init__(self, models: QuerySet[MentalModel], text: str, *, is_typing: bool = False) -> None:
        self.pages = {m.revision_id or -m.pk: m for m in models.select_related("page", "revision")}
        self.vector = embed_query(text)
        min_distance = Min(index.distance(self.vector, "citations__fact__embedding"))
        rows = Block.objects.filter(revision__in=self.pages).annotate(distance=min_distance)
        self.rows: dict[int, list[tuple[int, str, str, float | None]]] = defaultdict(list)
        columns = rows.order_by("position").values_list("revision", "pk", "public_id", "text", "distance")
        for revision, key, public_id, markdown, distance in columns:
            self.rows[revision].append((key, public_id, markdown, distance))
        self.name_terms = {key: set(_terms(f"{m.name} {m.question}")) for key, m in self.pages.items()}
        page_terms = [
            terms.union(*(_terms(row[2]) for row in self.rows[key])) for key, terms in self.name_terms.items()
        ]
        query_terms = _complete_last_term(terms_of(text), page_terms) if is_typing else terms_of(text)
        self.weights = _term_weights(query_terms, page_terms)

    def scored_blocks(self, key: int) -> list[ScoredBlock]:
        rows, name = self.rows[key], self.pages[key].name
        paths = heading_paths([text for _, _, text, _ in rows])
        return [
            ScoredBlock(pk, public_id, text, self._score([name, *path, text], -(distance or 0)))
            for (pk, public_id, text, distance), path in zip(rows, paths, strict=True)
            if not is_heading(text)
        ]

    def name_score(self, key: int) -> float:
        page = self.pages[key]
        return self._score([f"{page.name} {page.question}"], float(self.vector @ _name_vector(page.name)))

    def _score(self, texts: list[str], cosine: float) -> float:
        terms = set().union(*map(_terms, texts))
        matched = sum(weight for term, weight in self.weights.items() if term in terms)
        return matched + cosine * (cosine >= MIN_COSINE)


def heading_paths(blocks: list[str]) -> list[list[str]]:
    """For each block's text, the headings that it stands under; for a heading, that ends with itself."""
    above: dict[int, str] = {}
    paths = []
    for text in blocks:
        if level := heading_level(text):
            above = {depth: name for depth, name in above.items() if depth < level}
            above[level] = plain_text(text.strip().lstrip("#"))
        paths.append(list(above.values()))
    return paths


@lru_cache(BLOCKS_CACHED)
def _name_vector(name: str) -> Vectors:
    return embed([name])[0]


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
    """A text's distinct terms, without its markup. Cached, or stemming would be most of each search."""
    return tuple(map(sys.intern, set(terms_of(plain_text(text)))))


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
