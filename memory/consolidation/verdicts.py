"""Apply an engine's verdicts on one scope, as far as time, authority and people's rulings allow."""

from dataclasses import dataclass, field

from django.utils import timezone

from banks.models import Bank
from memory import lifecycle
from memory.consolidation import beliefs, propagation, supersession
from memory.consolidation.beliefs import BeliefChange, supporting_evidence, wording_of
from memory.consolidation.engines.contract import Verdict
from memory.consolidation.repeats import is_recurrence
from memory.models import Conflict, Evidence, HistoryEntry, Memory


@dataclass
class VerdictWriter:
    """Apply verdicts to the observations of one scope."""

    bank: Bank
    tags: list[str]
    change: int
    merged_into: dict[int, int]  # the keys of absorbed observations, also by earlier parts of the batch
    up_to_date: set[int] = field(default_factory=set)  # keys, for `propagation.update_observations`
    to_update: set[int] = field(default_factory=set)
    weakened: set[int] = field(default_factory=set)

    def apply(self, verdicts: list[Verdict]) -> None:
        unmatched = [verdict.subject for verdict in verdicts if not verdict.same]
        self.create_observations([subject for subject in unmatched if subject.is_fact])
        for verdict in verdicts:
            if verdict.same:
                self.merge(verdict)
            if verdict.rivals:
                self.add_conflicts(verdict)
            if verdict.has_failed:
                subject = verdict.subject
                itself = Memory.objects.filter(pk=subject.pk)
                facts = itself if subject.is_fact else beliefs.supporting_facts(subject)
                facts.update(consolidation_failed_at=timezone.now())
        propagation.update_observations(
            self.bank, self.to_update, self.change, weakened=self.weakened, up_to_date=self.up_to_date
        )

    def create_observations(self, facts: list[Memory]) -> None:
        created = beliefs.create_observations(self.bank, self.tags, facts, self.change)
        self.up_to_date.update(observation.pk for observation in created)

    def observation_of(self, memory: Memory) -> Memory | None:
        """The observation that a statement belongs to by now."""
        if memory.is_fact:
            rows = supporting_evidence().filter(fact=memory, belief__tags=self.tags).select_related("belief")
            return next((row.belief for row in rows), None)
        key = memory.pk
        while key in self.merged_into:
            key = self.merged_into[key]
        return Memory.objects.filter(pk=key).first()

    def merge(self, verdict: Verdict) -> None:
        """Put the subject and the statements that say the same into one observation, where allowed."""
        subject, wording = verdict.subject, verdict.wording
        own = self.observation_of(subject)
        pairs = ((self.observation_of(other), other) for other in verdict.same)
        as_judged = {target: other for target, other in pairs if target and target != own}
        # New words were chosen against what the engine read, and an earlier verdict may have changed that.
        is_stale = any(wording_of(now) != wording_of(then) for now, then in as_judged.items() if wording)
        is_stale |= bool(own and wording_of(own) != wording_of(subject))
        candidates = [] if is_stale else list(as_judged)
        targets = [target for target in candidates if self.may_merge_into(target, own or subject, wording)]
        if not targets or (not wording and targets[0] != candidates[0]):
            if not own:
                self.create_observations([subject])
            if (is_stale or (subject.is_fact and not wording)) and (target := self.observation_of(subject)):
                propagation.queue_recheck(target.pk)
            return
        keeper, previous = targets[0], targets[0].text
        absorbed = [other for other in (*targets[1:], own) if other and self.may_absorb(keeper, other)]
        if own and not absorbed:
            return
        for other in absorbed:
            self.absorb(keeper, other)
        added = [] if own else [subject.pk]
        beliefs.add_evidence([(keeper, fact) for fact in added])
        if wording:
            beliefs.reword(keeper, wording, self.change)
        else:
            beliefs.save(keeper, self.change)
        cause = "merged" if absorbed else "refined" if wording else "reinforced"
        beliefs.record_history(BeliefChange(keeper, cause, previous, added))
        self.to_update.add(keeper.pk)

    def may_merge_into(self, target: Memory, subject: Memory, wording: Memory | None) -> bool:
        if is_recurrence(subject, target) or supersession.has_state_between(subject, target):
            return False
        if wording:  # neither a person's words nor a stronger source's are rewritten
            may_reword = not (target.is_pinned or subject.is_pinned) and target.is_current
            is_stronger = wording != subject and subject.authority > target.authority
            return may_reword and subject.authority >= target.authority and not is_stronger
        if target.valid_until and subject.is_fact:  # a state that comes back is a new belief
            return supersession.belongs_to_past_state(subject, target)
        return subject.is_fact or target.is_current

    def may_absorb(self, keeper: Memory, other: Memory) -> bool:
        are_mergeable = keeper.is_current and other.is_current and not other.is_pinned
        return are_mergeable and not supersession.conflicts_between(keeper, other).exists()

    def absorb(self, keeper: Memory, other: Memory) -> None:
        """Make two observations one, with the evidence, history and conflicts of both."""
        facts = Evidence.objects.filter(belief=other, supports=True).values_list("fact", flat=True)
        beliefs.add_evidence([(keeper, fact) for fact in facts])
        HistoryEntry.objects.filter(belief=other).update(belief=keeper)
        for conflict in supersession.conflicts_involving({other.pk}):
            side = "standing" if conflict.standing_id == other.pk else "contrary"
            rival = conflict.contrary if side == "standing" else conflict.standing
            self.to_update.add(rival.pk)
            if not supersession.conflicts_between(keeper, rival).exists():
                Conflict.objects.filter(pk=conflict.pk).update(**{side: keeper})
        self.merged_into[other.pk] = keeper.pk
        other.delete()

    def add_conflicts(self, verdict: Verdict) -> None:
        contrary = self.observation_of(verdict.subject)
        if not contrary or contrary.state != Memory.State.VALID:
            return
        known, conflicts = {contrary.pk, *supersession.keys_in_conflicts_with({contrary.pk})}, []
        for other in verdict.rivals:
            standing = self.observation_of(other)
            if not standing or standing == contrary or standing.state != Memory.State.VALID:
                continue
            if other.is_fact and self.is_summary(standing):
                standing = self.split_off(other, standing)
            if standing.pk not in known:
                known.add(standing.pk)
                conflict = Conflict(bank=self.bank, standing=standing, contrary=contrary)
                conflict.is_partial = other in verdict.contradicts_in_part
                conflict.is_unsure = other in verdict.may_contradict
                conflicts.append(conflict)
        if conflicts:
            resolved = supersession.resolve({contrary.pk}, self.change, conflicts)
            self.up_to_date |= resolved.changed
            propagation.queue_recheck(*resolved.to_recheck)

    def is_summary(self, belief: Memory) -> bool:
        """Whether its text was written to sum up several facts."""
        has_words_of_a_fact = beliefs.supporting_facts(belief).filter(text=wording_of(belief)).exists()
        return belief.is_current and not (belief.is_pinned or has_words_of_a_fact)

    def split_off(self, fact: Memory, summary: Memory) -> Memory:
        """Move a contradicted fact out of a summary, into an observation of its own."""
        copies = Evidence.objects.filter(belief=summary, fact__text=fact.text)
        keys = list(copies.values_list("fact", flat=True))
        copies.delete()
        lifecycle.mark_unconsolidated(Memory.objects.filter(pk__in=keys).exclude(pk=fact.pk))
        self.weakened.add(summary.pk)
        [belief] = beliefs.create_observations(self.bank, self.tags, [fact], self.change)
        return belief
