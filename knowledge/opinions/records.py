"""Write an opinion, its evidence and its history."""

from django.utils import timezone

from banks.lock import needs_lock
from knowledge.models.opinions import Outlook
from knowledge.opinions.confidence import confidence
from memory import index
from memory.models import AddedEvidence, Evidence, HistoryEntry, Memory
from memory.models.memories import REASONS_LABEL
from memory.scope import Scope, TagFilter

WORDING_COLUMNS = ("text", "reasons", "embedding", "token_count", "term_count")


def judgement_of(opinion: Memory) -> str:
    """An opinion's text without its reasons, which end it so that recall and history have them too."""
    return opinion.text.removesuffix(REASONS_LABEL + opinion.reasons)


def prepare_opinion(judgement: str, reasons: str, cue: str) -> Memory:
    """Build an unsaved opinion with its vector. This is slow, so call it before taking the write lock."""
    judgement += "." if judgement[-1].isalnum() else ""
    text = judgement + (reasons and REASONS_LABEL + reasons)
    opinion = Memory(type=Memory.Type.OPINION, text=text, reasons=reasons, cue=cue)
    index.prepare([opinion])
    return opinion


def scope_of(outlook: Outlook) -> Scope:
    groups = TagFilter.model_validate({"tag_groups": outlook.groups}).groups()
    return Scope(outlook.bank, groups, Memory.FACT_TYPES)


def live_evidence(outlook: Outlook, *, supports: bool) -> list[Memory]:
    """The facts on one side that still hold."""
    facts = scope_of(outlook).memories_for_pk_lookup().filter(valid_until=None)
    return list(facts.filter(backs__belief=outlook.opinion_id, backs__supports=supports).with_source())


@needs_lock
def update_opinion(
    outlook: Outlook, supports: dict[Memory, bool], reworded: Memory | None, change: int, cause: str = ""
) -> None:
    """Add evidence, take the words of `reworded` if given, count again, and add to the history."""
    opinion, bank = outlook.opinion, outlook.bank
    before = (opinion.text, opinion.confidence, opinion.state, opinion.tags)
    previous_text, previous_confidence = before[:2]
    for fact, side in supports.items():
        Evidence.objects.update_or_create(bank=bank, belief=opinion, fact=fact, defaults={"supports": side})
    if reworded and not is_curated(opinion):
        for name in WORDING_COLUMNS:
            setattr(opinion, name, getattr(reworded, name))
    _recount(outlook)
    if not supports and before == (opinion.text, opinion.confidence, opinion.state, opinion.tags):
        return
    opinion.changed, opinion.updated_at = change, timezone.now()
    opinion.save()
    index.remove([opinion])
    index.add([opinion] if opinion.state == Memory.State.VALID else [])
    entry = HistoryEntry.objects.create(
        bank=bank,
        belief=opinion,
        cause=cause or _history_cause(opinion, previous_confidence or 0),
        previous_text="" if previous_confidence is None else previous_text,
        text=opinion.text,
        confidence=opinion.confidence,
    )
    AddedEvidence.objects.bulk_create(AddedEvidence(bank=bank, entry=entry, fact=fact) for fact in supports)


def is_curated(opinion: Memory) -> bool:
    """Whether a person has pinned, corrected or rejected it."""
    return opinion.is_pinned or opinion.rulings.filter(undone_at=None).exists()


def _recount(outlook: Outlook) -> None:
    """Set the opinion's confidence, proof count, state and tags from its evidence."""
    opinion = outlook.opinion
    supporting, opposing = (live_evidence(outlook, supports=side) for side in (True, False))
    opinion.confidence = confidence(supporting, opposing, outlook.bank.skepticism)
    opinion.proof_count = len({fact.source.part.document_id for fact in supporting})
    opinion.state = Memory.State.VALID if supporting or opinion.is_pinned else Memory.State.RETIRED
    evidence_tags = opinion.evidence.values_list("fact__tags", flat=True)
    opinion.tags = sorted({*outlook.tags, *(tag for tags in evidence_tags for tag in tags)})


def _history_cause(opinion: Memory, previous: float) -> str:
    if opinion.state == Memory.State.RETIRED:
        return "evidence withdrawn"
    if opinion.confidence == previous:
        return "reviewed"
    return "reinforced" if (opinion.confidence or 0) > previous else "weakened"
