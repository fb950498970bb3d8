"""Follow a fact through the replacement of its document, or a new reading of it.

A fact's text has its headings in it, so a new title makes new facts of the same sentences.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from django.db.models import F, QuerySet
from django.db.models.functions import Substr

from memory.models import Fact, Memory
from memory.text.layout import Layout


def restatements(keys: Iterable[int]) -> dict[Memory, Memory]:
    """Map those of these facts that are retired to their documents' current facts for the same words."""
    keys = list(keys)
    retired = list(_with_quotes(Fact.objects.filter(pk__in=keys, chunk__part__is_retired=True)))
    documents = {fact.document_key for fact in retired}
    current = defaultdict(list)
    for fact in _with_quotes(Fact.objects.valid().filter(chunk__part__document__in=documents)):
        current[_quote_key(fact)].append(fact)
    reread = {old: pieces[0] for old, pieces in _read_again(keys).items()}
    return reread | {
        old: max(current[_quote_key(old)], key=lambda new: _likeness(old, new))
        for old in retired
        if _quote_key(old) in current
    }


def with_restatements(keys: Iterable[int]) -> set[int]:
    """The keys of these facts, and of those that restate them."""
    originals = set(keys)
    pieces = chain.from_iterable(_read_again(originals).values())
    return originals | {fact.pk for fact in (*restatements(originals).values(), *pieces)}


def _read_again(keys: Iterable[int]) -> dict[Memory, list[Memory]]:
    """For those that a reprocess retired, the facts that now have their words, the closest first."""
    facts = Fact.objects.only("text", "layout", "chunk", "start", "end")
    retired = list(facts.filter(pk__in=keys, state=Memory.State.RETIRED, chunk__part__is_retired=False))
    by_chunk = defaultdict(list)
    for fact in facts.valid().filter(chunk__in={old.chunk_id for old in retired}):
        by_chunk[fact.chunk_id].append(fact)
    pieces = {}
    for old in retired:
        shared = {new: min(old.end, new.end) - max(old.start, new.start) for new in by_chunk[old.chunk_id]}
        if overlapping := [new for new in shared if shared[new] > 0]:
            pieces[old] = sorted(overlapping, key=shared.__getitem__, reverse=True)
    return pieces


def _with_quotes(facts: QuerySet) -> QuerySet:
    quote = Substr("chunk__text", F("start") + 1, F("end") - F("start"))
    return facts.only("text", "layout").annotate(document_key=F("chunk__part__document"), words=quote)


def _quote_key(fact: Memory) -> tuple:
    return fact.document_key, Layout.of(fact).lead, *fact.words.split()  # type: ignore[attr-defined]


def _likeness(old: Memory, new: Memory) -> tuple[bool, int]:
    """Rank a candidate restatement.

    A document may have the same words in two sections, and an LLM may draw two facts from one quote.
    """
    old_layout, new_layout = Layout.of(old), Layout.of(new)
    return old_layout.statement == new_layout.statement, len(
        set(old_layout.headings) & set(new_layout.headings)
    )
