"""Write observations, their evidence and their history. Call these with the bank's write lock held."""

from collections.abc import Iterable

from django.utils import timezone

from banks.models import Bank
from memory import index
from memory.consolidation.cases import scopes_of
from memory.engines.contract.consolidate import Verdict
from memory.models import AddedEvidence, Evidence, HistoryEntry, Memory, Mention, Observation

# What an observation takes from the fact whose words it uses.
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


def apply(bank: Bank, tags: list[str], verdicts: list[Verdict], change: int) -> None:
    founders = [verdict.fact for verdict in verdicts if verdict.joins is None]
    homes = dict(zip(founders, _found(bank, tags, founders, change), strict=True))
    shared: dict[Memory, Memory] = {}  # one object for each observation, however many cases showed it
    for verdict in verdicts:
        if verdict.joins:
            belief = homes[verdict.joins] if verdict.joins.is_fact else verdict.joins
            belief = homes[verdict.fact] = shared.setdefault(belief, belief)
            previous = belief.text
            Evidence.objects.create(bank=bank, belief=belief, fact=verdict.fact)
            # A verdict on wording was reached against one text, and holds only for that one.
            if verdict.rewords and verdict.joins.text == previous and not belief.is_pinned:
                _reword(belief, verdict.fact)
            _recount(belief, change)
            _record(
                [(belief, verdict.fact)], "reinforced" if belief.text == previous else "refined", previous
            )


def withdraw_misplaced_evidence(facts: list[Memory]) -> set[int]:
    """Take retagged facts out of the scopes they have left. Returns every observation that they backed."""
    scopes = {fact.pk: scopes_of(fact) for fact in facts}
    backing = Evidence.objects.filter(
        fact__in=facts, belief__type=Memory.Type.OBSERVATION, belief__profile_of=None
    )
    rows = list(backing.values_list("pk", "fact", "belief", "belief__tags"))
    Evidence.objects.filter(
        pk__in=[key for key, fact, _, tags in rows if tuple(tags) not in scopes[fact]]
    ).delete()
    return {belief for _, _, belief, _ in rows}


def settle(keys: Iterable[int], change: int) -> None:
    """Make observations follow their evidence: retired with the last of it, reworded from what is left."""
    for belief in Observation.objects.filter(pk__in=keys).exclude(state=Memory.State.INVALIDATED):
        facts, previous, was_valid = _live_facts(belief), belief.text, belief.state == Memory.State.VALID
        if not belief.evidence.exists():
            belief.delete()
            continue
        if facts and not belief.is_pinned and all(fact.text != belief.text for fact in facts):
            _reword(belief, max(facts, key=lambda fact: fact.term_count))
        belief.state = Memory.State.VALID if facts else Memory.State.RETIRED
        index.remove([belief])
        index.add([belief] if facts else [])
        _recount(belief, change)
        if was_valid != bool(facts) or belief.text != previous:
            _record(
                [(belief, None)], "restored" if facts and not was_valid else "evidence withdrawn", previous
            )


def _found(bank: Bank, tags: list[str], facts: list[Memory], change: int) -> list[Memory]:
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
    pairs = list(zip(founded, facts, strict=True))
    Evidence.objects.bulk_create(Evidence(bank=bank, belief=belief, fact=fact) for belief, fact in pairs)
    index.add(founded)
    _copy_mentions(pairs)
    _record(pairs, "created", "")
    return founded


def _reword(belief: Memory, fact: Memory) -> None:
    for name in WORDING:
        setattr(belief, name, getattr(fact, name))
    index.remove([belief])
    index.add([belief])
    belief.mentions.all().delete()
    _copy_mentions([(belief, fact)])


def _live_facts(belief: Memory) -> list[Memory]:
    return list(
        Memory.objects.valid()
        .filter(backs__belief=belief, backs__supports=True)
        .select_related("chunk__part")
    )


def _recount(belief: Memory, change: int) -> None:
    facts = _live_facts(belief)
    # Independent sources: a document that repeats itself, or a text retained twice, counts once.
    documents = {fact.source.part.document_id for fact in facts}
    belief.proof_count = min(len(documents), len({fact.source.part.digest for fact in facts}))
    belief.authority = max((fact.authority for fact in facts), default=belief.authority)
    belief.mentioned_at = max((fact.mentioned_at for fact in facts if fact.mentioned_at), default=None)
    belief.changed, belief.updated_at = change, timezone.now()
    belief.save()


def _copy_mentions(pairs: list[tuple[Memory, Memory]]) -> None:
    beliefs = {fact.pk: belief for belief, fact in pairs}
    Mention.objects.bulk_create(
        Mention(
            bank_id=each.bank_id, entity_id=each.entity_id, memory=beliefs[each.memory_id], name=each.name
        )
        for each in Mention.objects.filter(memory__in=beliefs)
    )


def _record(pairs: Iterable[tuple[Memory, Memory | None]], cause: str, previous: str) -> None:
    pairs = list(pairs)
    entries = HistoryEntry.objects.bulk_create(
        HistoryEntry(
            bank_id=belief.bank_id, belief=belief, cause=cause, previous_text=previous, text=belief.text
        )
        for belief, _ in pairs
    )
    AddedEvidence.objects.bulk_create(
        AddedEvidence(bank_id=entry.bank_id, entry=entry, fact=fact)
        for entry, (_, fact) in zip(entries, pairs, strict=True)
        if fact
    )
