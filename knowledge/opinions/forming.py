"""Store a judgement that reflect reached: as a new opinion, as news for an earlier one, or not at all."""

from dataclasses import dataclass

from django.utils import timezone

from banks.lock import writing
from knowledge.models.opinions import Outlook
from knowledge.opinions import records
from knowledge.opinions.weighing import queue_weighing
from memory import index
from memory.inference import embed, entail
from memory.models import Memory
from memory.scope import Scope

OPINIONS_COMPARED = 5
MIN_SAME_SUBJECT_COSINE = 0.85  # the cosine of two judgements
MIN_SAME_EVIDENCE_COSINE = 0.6  # the same, where one rests on nothing but the other's evidence
MIN_CONTRADICTION_CHANCE = 0.8
MAX_CUE_LENGTH = 300  # characters
MAX_JUDGEMENT_LENGTH, MAX_REASONS_LENGTH = 600, 1200


@dataclass(frozen=True)
class Judgement:
    """An opinion as an engine proposes it. The server decides what is stored, and how confident it is."""

    text: str
    reasons: str
    supporting: list[Memory]
    opposing: list[Memory]
    updates: Memory | None = None


@dataclass(frozen=True)
class ReflectContext:
    """The reflect in which a judgement was reached."""

    scope: Scope
    tags: list[str]
    question: str
    seen: int  # the bank's clock before it searched

    @property
    def groups(self) -> list[dict]:
        return [group.model_dump(mode="json", by_alias=True) for group in self.scope.groups]


@dataclass(frozen=True)
class EarlierOpinion:
    """An opinion on the same matter."""

    opinion: Memory
    agrees: bool


def store_judgement(occasion: ReflectContext, judgement: Judgement) -> Memory | None:
    """The opinion that now stands for the judgement, if any does."""
    supports = dict.fromkeys(judgement.supporting, True) | dict.fromkeys(judgement.opposing, False)
    grounds = [occasion.question, *(fact.text for fact in supports)]
    grounds += [judgement.updates.text] if judgement.updates else []
    if len(judgement.text) > MAX_JUDGEMENT_LENGTH or not records.is_grounded(judgement.text, grounds):
        return None
    reasons = (
        judgement.reasons[:MAX_REASONS_LENGTH] if records.is_grounded(judgement.reasons, grounds) else ""
    )
    wording = records.prepare_opinion(judgement.text, reasons, occasion.question[-MAX_CUE_LENGTH:])
    opinions = occasion.scope.visible().filter(type=Memory.Type.OPINION)
    while True:
        known = set(opinions.values_list("pk", "changed"))
        earlier = _earlier_opinions(occasion, judgement, wording)
        with writing(occasion.scope.bank) as change:
            if occasion.scope.by_key().filter(pk__in=[fact.pk for fact in supports]).count() < len(supports):
                return None  # erased or ruled out while the model wrote
            if known == set(opinions.values_list("pk", "changed")):  # else another reflect came first
                return _create_or_update(occasion, supports, wording, earlier, change)


def _earlier_opinions(
    occasion: ReflectContext, judgement: Judgement, wording: Memory
) -> list[EarlierOpinion]:
    opinions = occasion.scope.visible().filter(type=Memory.Type.OPINION, outlook__isnull=False)
    named = judgement.updates.pk if judgement.updates else None
    keys = [named, *index.nearest(opinions, wording.embedding, OPINIONS_COMPARED, exact=True)]
    near = sorted(
        opinions.filter(pk__in=keys).select_related("outlook"), key=lambda opinion: keys.index(opinion.pk)
    )
    texts = [records.judgement_of(opinion) for opinion in near]
    ours, *theirs = embed([judgement.text, *texts])
    found = []
    for opinion, text, vector in zip(near, texts, theirs, strict=True):
        cosine = float(ours @ vector)
        same_names = records.is_grounded(judgement.text, [text, opinion.cue])
        same_grounds = {fact.pk for fact in judgement.supporting} <= _sides_of(opinion).keys()
        is_alike = same_names and cosine >= (
            MIN_SAME_EVIDENCE_COSINE if same_grounds else MIN_SAME_SUBJECT_COSINE
        )
        if (
            is_alike
            or opinion.pk == named
            or (opinion.cue == wording.cue and cosine >= MIN_SAME_EVIDENCE_COSINE)
        ):
            verdicts = entail([(text, judgement.text), (judgement.text, text)])
            found.append(
                EarlierOpinion(
                    opinion, min(contradicts for _, contradicts in verdicts) < MIN_CONTRADICTION_CHANCE
                )
            )
    return found


def _create_or_update(
    occasion: ReflectContext,
    supports: dict[Memory, bool],
    wording: Memory,
    earlier: list[EarlierOpinion],
    change: int,
) -> Memory | None:
    rejected = [match for match in earlier if match.opinion.state == Memory.State.INVALIDATED]
    if any(match.agrees and not _has_new_support(match.opinion, supports) for match in rejected):
        return None
    for match in (match for match in earlier if match not in rejected):
        opinion, known = match.opinion, _sides_of(match.opinion)
        new = {fact: side for fact, side in supports.items() if fact.pk not in known}
        if not new:  # asking again is not evidence
            return opinion if match.agrees and opinion.state == Memory.State.VALID else None
        if opinion.outlook.groups != occasion.groups:
            continue  # this caller's facts would hide it from those who formed it
        if match.agrees:
            records.update_opinion(opinion.outlook, new, None, change)
            return opinion
        if any(supports.values()) and not records.is_curated(opinion):
            for side in (True, False):  # what spoke against the old judgement speaks for its opposite
                opinion.evidence.filter(fact__in=[key for key in known if known[key] == side]).update(
                    supports=not side
                )
            records.update_opinion(opinion.outlook, supports, wording, change, "reversed")
            return opinion
        return None
    return _create_opinion(occasion, supports, wording, change) if any(supports.values()) else None


def _create_opinion(
    occasion: ReflectContext, supports: dict[Memory, bool], opinion: Memory, change: int
) -> Memory:
    bank = occasion.scope.bank
    opinion.bank, opinion.changed, opinion.mentioned_at = bank, change, timezone.now()
    opinion.save()
    outlook = Outlook.objects.create(
        bank=bank, opinion=opinion, groups=occasion.groups, tags=occasion.tags, seen=occasion.seen
    )
    records.update_opinion(outlook, supports, None, change, "formed")
    queue_weighing(bank)
    return opinion


def _sides_of(opinion: Memory) -> dict[int, bool]:
    return dict(opinion.evidence.values_list("fact", "supports"))


def _has_new_support(rejected: Memory, supports: dict[Memory, bool]) -> bool:
    """Only something learnt since a curator's ruling can reopen the matter."""
    said = {text.casefold() for text in rejected.evidence.values_list("fact__text", flat=True)}
    return any(
        side and fact.created_at > rejected.updated_at and fact.text.casefold() not in said
        for fact, side in supports.items()
    )
