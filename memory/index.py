"""Keep what recall searches in step with a memory's text: its vector, its terms, its token count."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.models import F, Lookup, QuerySet, Value
from django.db.models.functions import Cast
from pgvector.django import HalfVectorField, MaxInnerProduct

from memory.inference import count_tokens, embed
from memory.inference.networks import Vectors
from memory.models import Memory, Posting
from memory.models.memories import has_dimensions, sized_embedding
from memory.terms import terms_of

EXACT_SEARCH_LIMIT = 4000  # a scope of up to this many memories is scanned, so that none is missed
MOST_REPEATS = 100


def searched_text(memory: Memory) -> str:
    return f"{memory.cue} {memory.text}".strip()


def prepare(memories: Sequence[Memory]) -> None:
    """Fill in the searched fields. This is slow, so call it before taking the write lock."""
    for memory, vector in zip(memories, embed([searched_text(each) for each in memories]), strict=True):
        memory.embedding = vector.tolist()
        memory.token_count = count_tokens(memory.text)
        memory.term_count = len(terms_of(searched_text(memory)))


def add(memories: Iterable[Memory]) -> None:
    """Make saved memories findable by keyword."""
    columns = "bank_id, memory_id, term, frequency, length"
    with connection.cursor() as cursor, cursor.copy(f"COPY memory_posting ({columns}) FROM STDIN") as copy:
        for memory in memories:
            for term, frequency in Counter(terms_of(searched_text(memory))).items():
                copy.write_row(
                    (memory.bank_id, memory.pk, term, min(frequency, MOST_REPEATS), memory.term_count)
                )


def remove(memories: Iterable[Memory] | QuerySet[Memory]) -> None:
    Posting.objects.filter(memory__in=memories).delete()


def distance(vector: Vectors | list[float], column: str | Cast = "embedding") -> MaxInnerProduct:
    """Minus the cosine, since vectors have length one."""
    digits = str(np.round(np.asarray(vector, dtype=float), 5).tolist())  # all that half precision holds
    return MaxInnerProduct(column, Cast(Value(digits), HalfVectorField()))


class EqualsAny(Lookup):
    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, values = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s::bigint[])", (*values, self.rhs.value)


def among(keys: Iterable[int], column: str = "pk") -> EqualsAny:
    """Like `pk__in`, as one value: for hundreds of keys, building `IN (...)` costs more than running it."""
    return EqualsAny(F(column), Value(array_of(keys)))


def array_of(keys: Iterable[int]) -> str:
    return f"{{{','.join(map(str, keys))}}}"


def is_small(memories: QuerySet[Memory]) -> bool:
    return not memories.values("pk")[EXACT_SEARCH_LIMIT:].exists()


def nearest(
    memories: QuerySet[Memory], vector: Vectors | list[float], count: int, *, exact: bool
) -> dict[int, float]:
    """The keys of the memories nearest to a vector, with their cosines, best first."""
    if exact:
        return _by_distance(memories.annotate(distance=distance(vector)), count)
    sized, indexed = memories.filter(has_dimensions(len(vector))), sized_embedding(len(vector))
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL hnsw.iterative_scan = relaxed_order")  # go on until enough pass the filter
        cursor.execute("SET LOCAL hnsw.ef_search = 100")
        return _by_distance(sized.annotate(distance=distance(vector, indexed)), count)


def _by_distance(memories: QuerySet, count: int) -> dict[int, float]:
    rows = memories.order_by("distance").values_list("pk", "distance")[:count]
    return {key: -distance for key, distance in sorted(rows, key=lambda row: row[1])}
