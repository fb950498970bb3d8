"""Delete memories, and take their words out of the beliefs, histories and rulings that they reached.

What they reached is found through evidence and history, never by searching for the text.
"""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import F, Min
from django.utils import timezone

from banks.banks import needs_lock
from banks.models import Bank, StoredFile
from memory import index, lifecycle
from memory.consolidation import beliefs, propagation, supersession
from memory.consolidation.beliefs import Change, wording_of
from memory.entities.naming import forget_erased_names
from memory.lifecycle.signals import erasing_memories
from memory.models import AddedEvidence, Entity, Evidence, HistoryEntry, Memory, Mention, Ruling
from memory.text.terms import terms_of

CAUSE = "evidence erased"


@dataclass
class Trace:
    """What the erased facts were to one belief."""

    belief: Memory
    terms: set[str]  # that only they gave it
    left: list[Memory]  # the other facts that it rests on, or once did
    since: int  # the first entry of its history that may hold their words
    supported_it: bool

    def shows_in(self, text: str) -> bool:
        return bool(self.terms & set(terms_of(text)))


@dataclass(frozen=True)
class Reach:
    """What erasing some memories comes to. Nothing is written yet."""

    doomed: set[int]  # those memories, and the beliefs that go with them
    traces: dict[int, Trace]  # by the key of each belief that stays

    @classmethod
    def of(cls, keys: list[int]) -> "Reach":
        erased = set(keys)
        once = AddedEvidence.objects.filter(index.among(keys, "fact")).values_list("entry__belief", flat=True)
        resting = (propagation.resting_on(keys) | set(once)) - erased
        support = Evidence.objects.filter(index.among(resting, "belief"), supports=True)
        upheld = {belief for belief, fact in support.values_list("belief", "fact") if fact not in erased}
        traces = [_trace(each, erased) for each in Memory.objects.filter(index.among(upheld))]
        staying = {each.belief.pk: each for each in traces if not _is_lost_opinion(each)}
        return cls(erased | (resting - staying.keys()), staying)


@needs_lock
def erase(bank: Bank, keys: list[int], change: int) -> None:
    """Delete these memories, and take their words out of all that rests on them."""
    reach = Reach.of(keys)
    doomed, traces = reach.doomed, reach.traces.values()
    named = set(Mention.objects.filter(index.among(doomed, "memory")).values_list("entity", flat=True))
    observations = {each.belief.pk: each for each in traces if each.belief.type == Memory.Type.OBSERVATION}
    shaken = {
        key for key, each in observations.items() if each.supported_it and not each.belief.profile_of_id
    }
    rivals = supersession.rivals_of(shaken) - doomed

    forget_erased_names(doomed)
    erasing_memories.send(Memory, bank=bank, erased=sorted(doomed))
    # New words come first, so that nothing which follows from the deletion can copy the old ones.
    Evidence.objects.filter(index.among(shaken, "belief"), index.among(keys, "fact")).delete()
    for belief in Memory.objects.filter(index.among(shaken)).order_by("pk"):
        _rebuild(belief, observations[belief.pk], change)
    propagation.delete(bank, doomed, change)
    propagation.settle(bank, {*observations, *rivals}, change, shaken=shaken)
    for trace in traces:
        _redact(trace)
    Entity.objects.filter(index.among(named)).exclude(mentions__memory__chunk__isnull=False).delete()
    StoredFile.objects.filter(bank=bank, kind=StoredFile.Kind.ARCHIVE).delete()
    lifecycle.announce(bank)


def _trace(belief: Memory, erased: set[int]) -> Trace:
    added = AddedEvidence.objects.filter(entry__belief=belief)
    sides = dict(belief.evidence.values_list("fact", "supports"))
    facts = Memory.objects.filter(index.among({*sides, *added.values_list("fact", flat=True)}))
    by_fate = defaultdict(list)
    for fact in facts.select_related("chunk").defer("embedding"):
        by_fate[fact.pk in erased].append(fact)
    gone, left = (
        set(terms_of(" ".join(f"{fact.text} {fact.quote}" for fact in by_fate[fate])))
        for fate in (True, False)
    )
    since = added.filter(fact__in=by_fate[True]).aggregate(first=Min("entry"))["first"] or 0
    supported_it = any(sides.get(fact.pk, belief.is_pinned) for fact in by_fate[True])
    return Trace(belief, gone - left, by_fate[False], since, supported_it)


def _is_lost_opinion(trace: Trace) -> bool:
    """An opinion cannot be put into other words without an LLM, so one that was worded from them goes."""
    if trace.belief.type != Memory.Type.OPINION:
        return False
    reworded = trace.belief.history.filter(pk__gte=trace.since, author="").exclude(text=F("previous_text"))
    return reworded.exists() or trace.shows_in(trace.belief.text)


def _rebuild(belief: Memory, trace: Trace, change: int) -> None:
    """A person's correction stands, unless it repeats something that only the erased facts said."""
    standing = Ruling.objects.filter(memory=belief, undone_at=None)
    corrections = standing.filter(kind=Ruling.Kind.EDIT)
    if corrections.exists() and not trace.shows_in(belief.text):
        return
    corrections.update(undone_at=timezone.now())
    belief.is_pinned = standing.filter(kind=Ruling.Kind.PIN).exists()
    previous = belief.text
    if twin := beliefs.live_facts(belief).filter(text=wording_of(belief)).first():
        beliefs.reword(belief, twin, change)  # its cue and layout may have come from the erased fact
    else:
        propagation.fall_back(belief, change)
    beliefs.record(Change(belief, CAUSE, previous))


def _redact(trace: Trace) -> None:
    """From the erased facts' arrival on, a history keeps only words that are known to come from elsewhere."""
    key = trace.belief.pk
    history = HistoryEntry.objects.filter(belief=key)
    clean = {fact.text for fact in trace.left}
    clean.update(history.filter(pk__lt=trace.since).values_list("text", flat=True))
    clean.update(Memory.objects.filter(pk=key).values_list("text", flat=True))
    for column in ("text", "previous_text"):
        history.filter(pk__gte=trace.since).exclude(**{f"{column}__in": clean}).update(**{column: ""})
    for ruling in Ruling.objects.filter(memory=key):
        if ruling.before.get("text") not in clean:
            ruling.before = {}
        elif ruling.before:
            ruling.before["names"] = []
        if trace.shows_in(ruling.reason):
            ruling.reason = ""
        ruling.save()
