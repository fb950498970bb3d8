"""Write observations, their evidence and their history."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet
from django.utils import timezone

from banks.lock import needs_lock
from banks.models import Bank
from memory import index
from memory.inference import count_tokens
from memory.models import AddedEvidence, Evidence, HistoryEntry, Memory, Mention
from memory.models.memories import QUOTE
from memory.text.layout import Layout
from memory.text.terms import normalised_words, terms_of

# What an observation takes from the memory whose words it uses.
WORDING_FIELDS = ("text", "layout", *index.SEARCHED_FIELDS, "occurred_start", "occurred_end")


@dataclass(frozen=True)
class BeliefChange:
    belief: Memory
    cause: str
    previous: str
    added: Iterable[int] = ()  # the keys of facts; erasure finds a history through them
    author: str = ""


def wording_of(belief: Memory) -> str:
    """A belief's text, without the "(earlier: ...)" that it may end with."""
    return Layout.of(belief).text


def supporting_evidence() -> QuerySet[Evidence]:
    """The rows that link facts to the observations that they support, apart from profiles and patterns."""
    return Evidence.objects.filter(
        supports=True, belief__type="observation", belief__profile_of=None, belief__is_pattern=False
    )


def supporting_facts(belief: Memory) -> QuerySet[Memory]:
    keys = Evidence.objects.filter(belief=belief, supports=True).values("fact")
    return Memory.objects.valid().filter(pk__in=keys)


@needs_lock
def create_observations(bank: Bank, tags: list[str], facts: list[Memory], change: int) -> list[Memory]:
    """Create one observation for each fact, in the fact's words."""
    created = Memory.objects.bulk_create(
        Memory(
            bank=bank,
            type=Memory.Type.OBSERVATION,
            tags=tags,
            authority=fact.authority,
            mentioned_at=fact.mentioned_at,
            changed=change,
            **{name: getattr(fact, name) for name in WORDING_FIELDS},
        )
        for fact in facts
    )
    pairs = [(belief, fact.pk) for belief, fact in zip(created, facts, strict=True)]
    add_evidence(pairs)
    index.add(created)
    record_history(*(BeliefChange(belief, "created", "", [fact]) for belief, fact in pairs))
    return created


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
    """Give a belief the text, vector and times of `source`."""
    for name in WORDING_FIELDS:
        setattr(belief, name, getattr(source, name))
    save(belief, change)
    reindex(belief)


@needs_lock
def set_text(belief: Memory, text: str, change: int) -> None:
    """Save a belief with a new text. It keeps its vector, so no model is run."""
    belief.text, belief.token_count = text, count_tokens(text)
    belief.term_count = len(terms_of(index.searched_text(belief)))
    save(belief, change)
    reindex(belief)


def reindex(memory: Memory) -> None:
    """Rewrite a memory's keyword postings. Profiles and memories that are not valid have none."""
    index.remove([memory])
    if memory.state == Memory.State.VALID and not memory.profile_of_id:
        index.add([memory])


@needs_lock
def save(memory: Memory, change: int) -> None:
    """Save a memory, stamped with `change`: the bank's clock under the current lock."""
    memory.changed, memory.updated_at = change, timezone.now()
    memory.save()


def recount_evidence(belief: Memory) -> None:
    """Set a belief's proof count, authority and time from its facts, without saving.

    Only independent sources count: a document once, and words that are retained again or read back once.
    """
    facts = supporting_facts(belief).order_by("pk")
    rows = list(facts.values_list("chunk__part__document", QUOTE, "text", "authority", "mentioned_at"))
    documents, seen_wordings = set(), set()
    for document, quoted, text, _, _ in rows:
        if normalised_words(quoted) not in seen_wordings:
            documents.add(document)
        seen_wordings |= {normalised_words(quoted), normalised_words(text)}
    belief.proof_count = len(documents)
    belief.authority = max((authority for *_, authority, _ in rows), default=belief.authority)
    belief.mentioned_at = max((time for *_, time in rows if time), default=None)


@needs_lock
def record_history(*changes: BeliefChange) -> None:
    entries = HistoryEntry.objects.bulk_create(
        HistoryEntry(
            bank_id=change.belief.bank_id,
            belief=change.belief,
            cause=change.cause,
            author=change.author,
            previous_text=change.previous,
            text=change.belief.text,
            confidence=change.belief.confidence,
        )
        for change in changes
    )
    AddedEvidence.objects.bulk_create(
        AddedEvidence(bank_id=entry.bank_id, entry=entry, fact_id=fact)
        for entry, change in zip(entries, changes, strict=True)
        for fact in change.added
    )
