"""Store a judgement that reflect reached: create an opinion, add evidence to one, refine or reverse one.

`side_by_fact` is True for a supporting fact, and False for an opposing one. An opinion's `cue` is the
question that prompted it, and its `Outlook` row tracks its scope and the changes that it has read.
"""

import re
from dataclasses import dataclass, field, replace

from django.utils import timezone

from banks.errors import Unavailable
from banks.lock import writing
from knowledge.models.opinions import Outlook
from knowledge.opinions import records
from knowledge.opinions.engines import Grounds, Wording, supported_wording
from knowledge.opinions.weighing import MIN_CONTRADICTION_CHANCE, queue_weighing
from memory import index
from memory.inference import embed, entail
from memory.models import Memory
from memory.scope import Scope
from memory.text.terms import terms_of

OPINIONS_COMPARED = 5
MIN_SAME_SUBJECT_COSINE = 0.85  # of two judgements
# The lower threshold, for when the question is the same or the new judgement adds no supporting fact.
MIN_SAME_EVIDENCE_COSINE = 0.6
MAX_CUE_LENGTH = 300  # characters
MAX_JUDGEMENT_LENGTH, MAX_REASONS_LENGTH = 600, 1200
NAME_OR_NUMBER = re.compile(r"(?<=[\w,;] )[A-Z][\w-]+|[\w-]*\d[\w-]*")


@dataclass(frozen=True)
class Judgement:
    """An opinion as an engine proposes it. The server decides what is stored, and how confident it is."""

    text: str
    reasons: str
    supporting: list[Memory]
    opposing: list[Memory]
    opinion_to_update: Memory | None = None
    reverses: bool = False  # it says the opposite of that one
    shown: list[Memory] = field(default_factory=list)  # all that its writer read


@dataclass(frozen=True)
class ReflectContext:
    """The reflect in which a judgement was reached."""

    scope: Scope
    tags: list[str]
    question: str
    last_change_seen: int  # the number of the bank's last change before it searched

    @property
    def tag_groups(self) -> list[dict]:
        return [group.model_dump(mode="json", by_alias=True) for group in self.scope.groups]


@dataclass(frozen=True)
class EarlierOpinion:
    """An opinion on the same matter."""

    opinion: Memory
    agrees: bool
    is_refined: bool  # the judgement was given to take its place, and agrees in other words


def store_judgement(context: ReflectContext, judgement: Judgement) -> Memory | None:
    """Create or update the opinion for a judgement, and return it. None if the judgement is not stored."""
    side_by_fact = dict.fromkeys(judgement.supporting, True) | dict.fromkeys(judgement.opposing, False)
    if len(judgement.text) > MAX_JUDGEMENT_LENGTH or not side_by_fact:
        return None
    grounds = Grounds(list(side_by_fact), judgement.opinion_to_update, judgement.shown, context.question)
    try:
        wording = supported_wording(context.scope.bank, Wording(judgement.text, judgement.reasons), grounds)
    except Unavailable:  # which does not cost the caller the answer
        return None
    if wording is None or len(wording.judgement) > MAX_JUDGEMENT_LENGTH:
        return None
    judgement = replace(judgement, text=wording.judgement)
    reasons, cue = wording.reasons[:MAX_REASONS_LENGTH], context.question[-MAX_CUE_LENGTH:]
    proposed = records.prepare_opinion(judgement.text, reasons, cue)
    opinions = context.scope.visible().filter(type=Memory.Type.OPINION)
    while True:
        versions = set(opinions.values_list("pk", "changed"))
        earlier = _earlier_opinions(context, judgement, proposed)
        with writing(context.scope.bank) as change:
            if context.scope.memories_for_pk_lookup().filter(
                pk__in=[fact.pk for fact in side_by_fact]
            ).count() < len(side_by_fact):
                return None  # erased or ruled out while the model wrote
            if versions == set(opinions.values_list("pk", "changed")):  # else another reflect came first
                return _create_or_update(context, side_by_fact, proposed, earlier, change)


def _earlier_opinions(
    context: ReflectContext, judgement: Judgement, proposed: Memory
) -> list[EarlierOpinion]:
    """Find the stored opinions on the judgement's subject, and whether each agrees with it."""
    opinions = context.scope.visible().filter(type=Memory.Type.OPINION, outlook__isnull=False)
    named_key = judgement.opinion_to_update.pk if judgement.opinion_to_update else None
    keys = [named_key, *index.nearest(opinions, proposed.embedding, OPINIONS_COMPARED, exact=True)]
    rows = opinions.filter(pk__in=keys).select_related("outlook")
    nearest = sorted(rows, key=lambda opinion: keys.index(opinion.pk))
    texts = [records.judgement_of(opinion) for opinion in nearest]
    new_vector, *old_vectors = embed([judgement.text, *texts])
    earlier = []
    for opinion, text, vector in zip(nearest, texts, old_vectors, strict=True):
        cosine = float(new_vector @ vector)
        same_names = _names_no_other_subject(judgement.text, f"{text} {opinion.cue}")
        same_grounds = {fact.pk for fact in judgement.supporting} <= _sides_of(opinion).keys()
        min_cosine = MIN_SAME_EVIDENCE_COSINE if same_grounds else MIN_SAME_SUBJECT_COSINE
        same_question = opinion.cue == proposed.cue and cosine >= MIN_SAME_EVIDENCE_COSINE
        if opinion.pk == named_key or same_question or (same_names and cosine >= min_cosine):
            verdicts = entail([(text, judgement.text), (judgement.text, text)])
            agrees = min(contradicts for _, contradicts in verdicts) < MIN_CONTRADICTION_CHANCE
            is_named = opinion.pk == named_key
            agrees = agrees and not (is_named and judgement.reverses)
            is_refined = agrees and is_named and text != records.judgement_of(proposed)
            earlier.append(EarlierOpinion(opinion, agrees, is_refined and not records.is_curated(opinion)))
    return earlier


def _names_no_other_subject(new: str, old: str) -> bool:
    """Judgements of two suppliers read alike, and only their names tell them apart."""
    return set(terms_of(" ".join(NAME_OR_NUMBER.findall(new)))) <= set(terms_of(old))


def _create_or_update(
    context: ReflectContext,
    side_by_fact: dict[Memory, bool],
    proposed: Memory,
    earlier: list[EarlierOpinion],
    change: int,
) -> Memory | None:
    """Add the evidence to an earlier opinion, refine or reverse one, or create one."""
    rejected = [match for match in earlier if match.opinion.state == Memory.State.INVALIDATED]
    if any(match.agrees and not _has_new_support(match.opinion, side_by_fact) for match in rejected):
        return None
    for match in (match for match in earlier if match not in rejected):
        opinion, known = match.opinion, _sides_of(match.opinion)
        new = {fact: side for fact, side in side_by_fact.items() if fact.pk not in known}
        # Asking again is not evidence. But what was weighed against it since it was reached may turn it.
        may_turn = match.is_refined or not match.agrees
        if not (new or (may_turn and _has_later_objection(opinion, side_by_fact))):
            return opinion if match.agrees and opinion.state == Memory.State.VALID else None
        if opinion.outlook.groups != context.tag_groups:
            continue  # this caller's facts would hide it from those who formed it
        if match.is_refined:  # an objection to the old words may be a ground for the new
            records.update_opinion(opinion.outlook, side_by_fact, proposed, change, "refined")
            return opinion
        if match.agrees:
            records.update_opinion(opinion.outlook, new, None, change)
            return opinion
        if any(side_by_fact.values()) and not records.is_curated(opinion):
            for side in (True, False):  # what spoke against the old judgement speaks for its opposite
                facts = [key for key in known if known[key] == side]
                opinion.evidence.filter(fact__in=facts).update(supports=not side)
            records.update_opinion(opinion.outlook, side_by_fact, proposed, change, "reversed")
            return opinion
        return None
    return _create_opinion(context, side_by_fact, proposed, change) if any(side_by_fact.values()) else None


def _create_opinion(
    context: ReflectContext, side_by_fact: dict[Memory, bool], opinion: Memory, change: int
) -> Memory:
    bank = context.scope.bank
    opinion.bank, opinion.changed, opinion.mentioned_at = bank, change, timezone.now()
    opinion.save()
    outlook = Outlook.objects.create(
        bank=bank,
        opinion=opinion,
        groups=context.tag_groups,
        tags=context.tags,
        seen=context.last_change_seen,
    )
    records.update_opinion(outlook, side_by_fact, None, change, "formed")
    queue_weighing(bank)
    return opinion


def _sides_of(opinion: Memory) -> dict[int, bool]:
    """By the key of each fact in its evidence, whether that fact supports it."""
    return dict(opinion.evidence.values_list("fact", "supports"))


def _has_later_objection(opinion: Memory, side_by_fact: dict[Memory, bool]) -> bool:
    """Whether another judgement rests on a fact that came to count against this one later."""
    reached = opinion.history.filter(cause__in=("formed", "refined", "reversed")).order_by("-pk").first()
    objections = opinion.evidence.filter(
        supports=False, fact__in=[fact for fact in side_by_fact if side_by_fact[fact]]
    )
    return reached is not None and objections.exclude(fact__in=reached.added.all()).exists()


def _has_new_support(rejected: Memory, side_by_fact: dict[Memory, bool]) -> bool:
    """Whether a supporting fact was learnt after a curator rejected the opinion. Nothing else reopens it."""
    said = {text.casefold() for text in rejected.evidence.values_list("fact__text", flat=True)}
    return any(
        side and fact.created_at > rejected.updated_at and fact.text.casefold() not in said
        for fact, side in side_by_fact.items()
    )
