"""Turn an engine's drafts into stored facts."""

from collections import defaultdict
from dataclasses import dataclass

from banks.models import Bank
from memory import index, lifecycle
from memory.engines.contract.extract import DraftFact, Name
from memory.entities.resolution import link_mentions
from memory.models import Chunk, Entity, Fact, Memory
from memory.terms import fold


@dataclass(frozen=True)
class NewFact:
    fact: Memory  # not yet saved
    names: list[Name]


def build(chunk: Chunk, drafts: list[DraftFact]) -> list[NewFact]:
    """Drafts with no text, or with a span outside their chunk, are dropped."""
    built = []
    for draft in drafts:
        start, end = draft.start - chunk.start, draft.end - chunk.start
        if not (draft.layout.statement and 0 <= start < end <= len(chunk.text)):
            continue
        fact = Memory(
            bank_id=chunk.bank_id,
            chunk=chunk,
            type=draft.type,
            text=draft.layout.text,
            layout=draft.layout.stored(),
            cue=draft.cue,
            start=start,
            end=end,
            speaker=draft.speaker,
            is_lasting=draft.is_lasting,
            occurred_start=draft.occurred.start if draft.occurred else None,
            occurred_end=draft.occurred.end if draft.occurred else None,
            mentioned_at=chunk.part.timestamp,
        )
        built.append(NewFact(fact, draft.names + _given_names(chunk)))
    return built


def save(bank: Bank, chunks: list[Chunk], built: list[NewFact], change: int) -> int:
    """Call with the write lock held. Chunks that were replaced, erased or done meanwhile are skipped."""
    read_as = {chunk.pk: chunk.digest for chunk in chunks}
    waiting = Chunk.objects.filter(pk__in=read_as, is_extracted=False, part__is_retired=False)
    current = {each.pk: each for each in waiting.select_related("part") if each.digest == read_as[each.pk]}
    earlier = _retired_facts({chunk.part.document_id for chunk in current.values()})
    new = []
    for each in built:
        fact = each.fact
        if chunk := current.get(fact.source.pk):
            fact.chunk, fact.changed = chunk, change
            fact.tags, fact.authority = chunk.part.tags, chunk.part.authority
            if twins := earlier.get((chunk.part.document_id, fact.quote, fact.text)):
                lifecycle.revive(twins.pop(), fact, change)
            else:
                new.append(each)
    Memory.objects.bulk_create([each.fact for each in new], batch_size=200)
    index.add(each.fact for each in new)
    link_mentions(bank, [(each.fact, each.names) for each in new])
    Chunk.objects.filter(pk__in=current).update(is_extracted=True)
    return len(new)


def _retired_facts(documents: set[int]) -> dict[tuple[int, str, str], list[Memory]]:
    """What earlier versions of these documents said. A fact that is said again keeps its id and its past."""
    retired = defaultdict(list)
    for fact in Fact.objects.filter(
        chunk__part__document__in=documents, chunk__part__is_retired=True
    ).with_source():
        retired[fact.source.part.document_id, fact.quote, fact.text].append(fact)
    return retired


def _given_names(chunk: Chunk) -> list[Name]:
    kinds = {
        "org": Entity.Kind.ORGANISATION,
        "organization": Entity.Kind.ORGANISATION,
        "location": Entity.Kind.PLACE,
    }
    kinds |= {kind.value: kind for kind in Entity.Kind}
    return [
        Name(each["text"], kinds.get(fold(each["type"]), Entity.Kind.CONCEPT)) for each in chunk.part.entities
    ]
