"""Follow a fact through the replacement of its document.

A fact's text has its headings in it, so a new title makes new facts of the same sentences.
"""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import F, QuerySet
from django.db.models.functions import Substr

from memory.models import Fact, Memory
from memory.text.layout import Layout


def restatements(keys: Iterable[int]) -> dict[Memory, Memory]:
    """Map those of these facts that are retired to their documents' current facts for the same words."""
    retired = list(_with_quotes(Fact.objects.filter(pk__in=list(keys), chunk__part__is_retired=True)))
    documents = {fact.document_key for fact in retired}
    current = defaultdict(list)
    for fact in _with_quotes(Fact.objects.valid().filter(chunk__part__document__in=documents)):
        current[_quote_key(fact)].append(fact)
    return {
        old: max(current[_quote_key(old)], key=lambda new: _likeness(old, new))
        for old in retired
        if _quote_key(old) in current
    }


def with_restatements(keys: Iterable[int]) -> set[int]:
    """The keys of these facts, and of those that restate them."""
    originals = set(keys)
    return originals | {fact.pk for fact in restatements(originals).values()}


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
