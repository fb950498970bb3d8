"""Write observations, their evidence and their history."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import F, QuerySet
from django.db.models.functions import Substr
from django.utils import timezone

from banks.banks import needs_lock
from banks.models import Bank
from memory import index
from memory.inference import count_tokens
from memory.models import AddedEvidence, Evidence, HistoryEntry, Memory, Mention
from memory.text.layout import Layout
from memory.text.terms import normalised_words, terms_of

# What an observation takes from the memory whose words it uses.
WORDING = (
    "text",
    "layout",
    "cue",
    "embedding",
    "token_count",
    "term_count",
    "occurred_start",
    "occurred_end",
)


@dataclass(frozen=True)
class Change:
    belief: Memory
    cause: str
    previous: str
    added: Iterable[int] = ()  # the keys of facts; erasure finds a history through them
    author: str = ""


def wording_of(belief: Memory) -> str:
    """What it says holds, without the earlier state that its text may add."""
    return Layout.of(belief).text


def placements() -> QuerySet[Evidence]:
    """The evidence by which a fact belongs to an observation."""
    return Evidence.objects.filter(
        supports=True, belief__type=Memory.Type.OBSERVATION, belief__profile_of=None
    )


def live_facts(belief: Memory) -> QuerySet[Memory]:
    keys = Evidence.objects.filter(belief=belief, supports=True).values("fact")
    return Memory.objects.valid().filter(pk__in=keys)


@needs_lock
def found(bank: Bank, tags: list[str], facts: list[Memory], change: int) -> list[Memory]:
    founded = Memory.objects.bulk_create(
        Memory(
            bank=bank,
            type=Memory.Type.OBSERVATION,
            tags=tags,
            authority=fact.authority,
            mentioned_at=fact.mentioned_at,
            changed=change,
            **{name: getattr(fact, name) for name in WORDING},
        )
        for fact in facts
    )
    pairs = [(belief, fact.pk) for belief, fact in zip(founded, facts, strict=True)]
    add_evidence(pairs)
    index.add(founded)
    record(*(Change(belief, "created", "", [fact]) for belief, fact in pairs))
    return founded


@needs_lock
def add_evidence(pairs: list[tuple[Memory, int]]) -> None:
    Evidence.objects.bulk_create(
        (Evidence(bank_id=belief.bank_id, belief=belief, fact_id=fact) for belief, fact in pairs),
        update_conflicts=True,
        unique_fields=["belief", "fact"],
        update_fields=["supports"],
    )
    copy_mentions(pairs)


@needs_lock
def copy_mentions(pairs: list[tuple[Memory, int]]) -> None:
    beliefs = {fact: belief for belief, fact in pairs}
    rows = Mention.objects.filter(memory__in=beliefs).order_by("pk")
    Mention.objects.bulk_create(
        (
            Mention(bank_id=bank, entity_id=entity, memory=beliefs[fact], name=name)
            for bank, entity, fact, name in rows.values_list("bank", "entity", "memory", "name")
        ),
        ignore_conflicts=True,
    )


@needs_lock
def reword(belief: Memory, source: Memory, change: int) -> None:
    for name in WORDING:
        setattr(belief, name, getattr(source, name))
    save(belief, change)
    reindex(belief)


@needs_lock
def set_text(belief: Memory, text: str, change: int) -> None:
    """Change the words and keep the vector, which needs no model."""
    belief.text, belief.token_count = text, count_tokens(text)
    belief.term_count = len(terms_of(index.searched_text(belief)))
    save(belief, change)
    reindex(belief)


def reindex(memory: Memory) -> None:
    index.remove([memory])
    if memory.state == Memory.State.VALID and not memory.profile_of_id:
        index.add([memory])


@needs_lock
def save(memory: Memory, change: int) -> None:
    memory.changed, memory.updated_at = change, timezone.now()
    memory.save()


def recount(belief: Memory) -> None:
    """Independent sources: a document counts once, and so do words that are retained again or read back."""
    quote = Substr("chunk__text", F("start") + 1, F("end") - F("start"))
    rows = list(
        live_facts(belief)
        .order_by("pk")
        .values_list("chunk__part__document", quote, "text", "authority", "mentioned_at")
    )
    documents, heard = set(), set()
    for document, said, text, _, _ in rows:
        if normalised_words(said) not in heard:
            documents.add(document)
        heard |= {normalised_words(said), normalised_words(text)}
    belief.proof_count = len(documents)
    belief.authority = max((authority for *_, authority, _ in rows), default=belief.authority)
    belief.mentioned_at = max((time for *_, time in rows if time), default=None)


@needs_lock
def record(*changes: Change) -> None:
    entries = HistoryEntry.objects.bulk_create(
        HistoryEntry(
            bank_id=each.belief.bank_id,
            belief=each.belief,
            cause=each.cause,
            author=each.author,
            previous_text=each.previous,
            text=each.belief.text,
            confidence=each.belief.confidence,
        )
        for each in changes
    )
    AddedEvidence.objects.bulk_create(
        AddedEvidence(bank_id=entry.bank_id, entry=entry, fact_id=fact)
        for entry, each in zip(entries, changes, strict=True)
        for fact in each.added
    )
