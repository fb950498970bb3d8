"""Apply an engine's verdicts on one scope, as far as time, authority and people's rulings allow."""

from dataclasses import dataclass, field

from django.db.models import Q
from django.utils import timezone

from banks.models import Bank
from memory import lifecycle
from memory.consolidation import beliefs, propagation, supersession
from memory.consolidation.beliefs import Change, placements, wording_of
from memory.consolidation.engines.contract import Verdict
from memory.consolidation.repeats import is_recurrence
from memory.models import Conflict, Evidence, HistoryEntry, Memory


@dataclass
class Applying:
    """Apply verdicts to the observations of one scope."""

    bank: Bank
    tags: list[str]
    change: int
    merged_into: dict[int, int]  # the keys of absorbed observations, also by earlier parts of the batch
    settled: set[int] = field(default_factory=set)
    touched: set[int] = field(default_factory=set)
    shaken: set[int] = field(default_factory=set)

    def apply(self, verdicts: list[Verdict]) -> None:
        self.found([each.subject for each in verdicts if each.subject.is_fact and not each.same])
        for verdict in verdicts:
            if verdict.same:
                self.join(verdict)
            if verdict.contradicts or verdict.contradicts_in_part:
                self.oppose(verdict)
            if verdict.has_failed:
                subject = verdict.subject
                facts = (
                    Memory.objects.filter(pk=subject.pk) if subject.is_fact else beliefs.live_facts(subject)
                )
                facts.update(consolidation_failed_at=timezone.now())
        propagation.settle(self.bank, self.touched, self.change, shaken=self.shaken, settled=self.settled)

    def found(self, facts: list[Memory]) -> None:
        self.settled.update(each.pk for each in beliefs.found(self.bank, self.tags, facts, self.change))

    def home_of(self, memory: Memory) -> Memory | None:
        """The observation that a statement belongs to by now."""
        if memory.is_fact:
            rows = placements().filter(fact=memory, belief__tags=self.tags).select_related("belief")
            return next((row.belief for row in rows), None)
        key = memory.pk
        while key in self.merged_into:
            key = self.merged_into[key]
        return Memory.objects.filter(pk=key).first()

    def join(self, verdict: Verdict) -> None:
        subject, wording = verdict.subject, verdict.wording
        own = self.home_of(subject)
        read = {home: each for each in verdict.same if (home := self.home_of(each)) and home != own}
        # New words were chosen against what the engine read, and an earlier verdict may have changed that.
        is_stale = any(wording_of(home) != wording_of(each) for home, each in read.items() if wording)
        is_stale |= bool(own and wording_of(own) != wording_of(subject))
        homes = [] if is_stale else [home for home in read if self.admits(home, own or subject, wording)]
        if not homes or (not wording and homes[0] != next(iter(read))):
            if not own:
                self.found([subject])
            if (is_stale or (subject.is_fact and not wording)) and (home := self.home_of(subject)):
                propagation.look_again(home.pk)
            return
        keeper, previous = homes[0], homes[0].text
        absorbed = [each for each in (*homes[1:], own) if each and self.may_absorb(keeper, each)]
        if own and not absorbed:
            return
        for each in absorbed:
            self.absorb(keeper, each)
        added = [] if own else [subject.pk]
        beliefs.add_evidence([(keeper, fact) for fact in added])
        if wording:
            beliefs.reword(keeper, wording, self.change)
        else:
            beliefs.save(keeper, self.change)
        cause = "merged" if absorbed else "refined" if wording else "reinforced"
        beliefs.record(Change(keeper, cause, previous, added))
        self.touched.add(keeper.pk)

    def admits(self, home: Memory, subject: Memory, wording: Memory | None) -> bool:
        if is_recurrence(subject, home) or supersession.precedes(subject, home):
            return False
        if wording:  # neither a person's words nor a stronger source's are rewritten
            is_free = not (home.is_pinned or subject.is_pinned) and home.is_current
            is_weakest = subject.authority < home.authority or (
                wording != subject and subject.authority > home.authority
            )
            return is_free and not is_weakest
        if home.valid_until and subject.is_fact:  # a state that comes back is a new belief
            return supersession.falls_within(subject, home)
        return subject.is_fact or home.is_current

    def may_absorb(self, keeper: Memory, other: Memory) -> bool:
        is_free = keeper.is_current and other.is_current and not other.is_pinned
        return is_free and not supersession.between(keeper, other).exists()

    def absorb(self, keeper: Memory, other: Memory) -> None:
        """Make two observations one, with the evidence, history and conflicts of both."""
        facts = Evidence.objects.filter(belief=other, supports=True).values_list("fact", flat=True)
        beliefs.add_evidence([(keeper, fact) for fact in facts])
        HistoryEntry.objects.filter(belief=other).update(belief=keeper)
        for conflict in Conflict.objects.filter(Q(standing=other) | Q(contrary=other)):
            side = "standing" if conflict.standing_id == other.pk else "contrary"
            rival = conflict.contrary if side == "standing" else conflict.standing
            self.touched.add(rival.pk)
            if not supersession.between(keeper, rival).exists():
                Conflict.objects.filter(pk=conflict.pk).update(**{side: keeper})
        self.merged_into[other.pk] = keeper.pk
        other.delete()

    def oppose(self, verdict: Verdict) -> None:
        contrary = self.home_of(verdict.subject)
        if not contrary or contrary.state != Memory.State.VALID:
            return
        known, found = {contrary.pk, *supersession.rivals_of({contrary.pk})}, []
        for other in (*verdict.contradicts, *verdict.contradicts_in_part):
            standing = self.home_of(other)
            if not standing or standing == contrary or standing.state != Memory.State.VALID:
                continue
            if other.is_fact and self.is_summary(standing):
                standing = self.split_off(other, standing)
            if standing.pk not in known:
                known.add(standing.pk)
                is_partial = other in verdict.contradicts_in_part
                found.append(
                    Conflict(bank=self.bank, standing=standing, contrary=contrary, is_partial=is_partial)
                )
        if found:
            resolved = supersession.resolve({contrary.pk}, self.change, found)
            self.settled |= resolved.changed
            propagation.look_again(*resolved.exposed)

    def is_summary(self, belief: Memory) -> bool:
        is_a_facts = beliefs.live_facts(belief).filter(text=wording_of(belief)).exists()
        return belief.is_current and not (belief.is_pinned or is_a_facts)

    def split_off(self, fact: Memory, summary: Memory) -> Memory:
        """When one part of a summary is contradicted, that part alone answers for it."""
        copies = Evidence.objects.filter(belief=summary, fact__text=fact.text)
        keys = list(copies.values_list("fact", flat=True))
        copies.delete()
        lifecycle.reconsider(Memory.objects.filter(pk__in=keys).exclude(pk=fact.pk))
        self.shaken.add(summary.pk)
        [belief] = beliefs.found(self.bank, self.tags, [fact], self.change)
        return belief
