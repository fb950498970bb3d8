"""Gather what the local engine chooses from: passages of pages and of documents, and single statements.

A reader's search is a curator's, less what no page says. What a page does say comes from that page for both,
so that they get the same answer.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, zip_longest

from django.db.models import Q

from banks.access.actors import current_actor
from knowledge.reflect.document_passages import passages_around
from knowledge.reflect.engines.contract import Source
from knowledge.reflect.page_passages import PagePassage, original_passages, pages_stating
from knowledge.reflect.passages import in_documents
from knowledge.reflect.research import OBSERVATION, SOURCE_KINDS, Research, mark_as_rivals
from memory.consolidation.beliefs import supporting_evidence, wording_of
from memory.consolidation.conflicts import open_conflicts
from memory.inference.remembering import rerank
from memory.models import Memory
from memory.queries.changes import successors_of
from memory.queries.citing import facts_behind
from memory.recall.query import MAX_QUESTION_LENGTH

# A statement in a chat may share no word with its question, so many are taken. Each is times the budget's
# number of memories.
RECALLED, STATEMENTS, PASSAGES = 5, 3, 1.2
RECALL_TOKENS = 20_000
FUSION_DAMPING = 10


def shortlist(research: Research, query: str) -> list[Source]:
    whole = list(research.whole_models(query))
    found = [] if whole else Shortlist(research, query).gather()
    return list(dict.fromkeys([*whole, *found, *research.sources]))


class Shortlist:
    def __init__(self, research: Research, query: str) -> None:
        self.research, self.scope, self.query = research, research.scope, query[-MAX_QUESTION_LENGTH:]
        self.size = research.limits.memories

    def gather(self) -> list[Source]:
        layers = [
            self.research.recalled(self.query, types, RECALLED * self.size, RECALL_TOKENS)
            for types in ((OBSERVATION,), Memory.FACT_TYPES)
        ]
        recalled = [memory for memory in chain(*zip_longest(*layers)) if memory]
        behind = {key: _own(facts) for key, facts in facts_behind(self.scope, recalled).items() if facts}
        recalled = [memory for memory in recalled if memory.pk in behind]
        written = in_documents({facts[0] for facts in behind.values()})
        # What a curator corrected is no longer in its passage's words, and also answers by itself.
        alone = [m for m in recalled if behind[m.pk][0] not in written or behind[m.pk][0].is_overruled]
        found = self.passages(list(dict.fromkeys(behind[memory.pk][0] for memory in recalled)), written)
        found += self.statements(self._without_repeats(alone)[: STATEMENTS * self.size]).values()
        self._add_successors(found)
        self._add_rivals(found)
        return found

    def _without_repeats(self, memories: list[Memory]) -> list[Memory]:
        """Those of the types asked for. An observation stands for the fact that has its words."""
        types = self.research.request.fact_types
        allowed = [memory for memory in memories if not types or memory.type in types]
        observations = {wording_of(memory): memory for memory in reversed(allowed) if not memory.is_fact}
        return list(dict.fromkeys(observations.get(wording_of(memory), memory) for memory in allowed))

    def passages(self, facts: list[Memory], written: set[Memory]) -> list[Source]:
        """The best passages of pages, and of documents where no page has them. `facts` are best first."""
        count, research = round(PASSAGES * self.size), self.research
        facts = facts[: 2 * count]
        citing = pages_stating(research.models, facts)
        rankings = research.matching_blocks(self.query, count)
        keys = [*chain(*rankings), *(block.pk for _, _, block in citing)]
        on_pages = [each for each in original_passages(research.models, keys) if not each.is_scattered]

        def votes(each: PagePassage) -> float:
            by_blocks = sum(_vote(ranking, each.block_keys) for ranking in rankings)
            return by_blocks + _vote(facts, each.passage.own_facts)

        distinct = {each.passage.markdown: each for each in sorted(filter(votes, on_pages), key=votes)}
        found = research.page_sources(sorted(distinct.values(), key=votes, reverse=True)[:count], self.query)
        if current_actor().is_reader:
            return found
        held = {fact for each in on_pages for fact in each.passage.own_facts}
        types = research.request.fact_types
        elsewhere = [
            fact
            for fact in facts
            if fact in written and fact not in held and (not types or {fact.type, OBSERVATION} & set(types))
        ]
        passages = passages_around(self.scope, elsewhere)
        passages = sorted(passages, key=lambda passage: -_vote(facts, passage.own_facts))[:count]
        for passage, fit in zip(passages, rerank(self.query, [p.words for p in passages]), strict=True):
            source = Source(
                "passage",
                passage.markdown,
                fit,
                passage.facts,
                headings=passage.headings,
                words=passage.words,
            )
            found.append(research.register(("passage", passage.facts[0].pk, passage.words), source))
        return found

    def statements(self, memories: Iterable[Memory]) -> dict[int, Source]:
        """By their keys, the memories that the caller may read as sources. One that a page states is its."""
        memories = list(dict.fromkeys(memories))
        behind = facts_behind(self.scope, memories)
        memories = [memory for memory in memories if behind[memory.pk]]
        stating = defaultdict(list)
        for fact_key, match, block in pages_stating(self.research.models, chain(*behind.values())):
            if not (block.is_pinned or block.author):
                stating[fact_key].append((match, block))
        sources = {}
        fits = rerank(self.query, [f"{memory.cue} {wording_of(memory)}".strip() for memory in memories])
        for memory, fit in zip(memories, fits, strict=True):
            facts = _own(behind[memory.pk])
            source = Source(SOURCE_KINDS.get(memory.type, "fact"), wording_of(memory), fit, facts, memory)
            for match, block in stating[facts[0].pk]:
                if memory.changed <= (match.model.seen or 0) or not match.is_stale:
                    source.kind, source.block_id = "mental model", block.public_id
                    source.model_id, source.title = match.model.public_id, match.model.name
                    source.facts = [fact for fact in facts if stating[fact.pk]]
                    break
            if source.model_id or not current_actor().is_reader:
                sources[memory.pk] = self.research.register((memory.pk,), source)
        return sources

    def _add_successors(self, sources: list[Source]) -> None:
        stated = {source: [source.memory] if source.memory else source.facts for source in sources}
        successors = successors_of(set(chain(*stated.values())), self.scope)
        newer = self._readable({successor.memory.pk for successor in successors.values()})
        for source, memories in stated.items():
            keys = (successors[memory.pk].memory.pk for memory in memories if memory.pk in successors)
            found = dict.fromkeys(newer[key] for key in keys if key in newer)
            # A page shows its own updates, and a passage may tell of a change in itself.
            source.successors = [new for new in found if source.memory or new.facts[0] not in source.facts]

    def _add_rivals(self, sources: list[Source]) -> None:
        """Set each source against the other side of every open conflict that it takes a side in."""
        stating = defaultdict(list)
        for source in sources:
            for fact in source.facts:
                stating[fact.pk].append(source)
        taking_side: dict[int, list[Source]] = defaultdict(list)
        for belief, fact_key in supporting_evidence().filter(fact__in=stating).values_list("belief", "fact"):
            taking_side[belief] += stating[fact_key]
        conflicts = open_conflicts(self.scope.bank).filter(
            Q(standing__in=taking_side) | Q(contrary__in=taking_side)
        )
        pairs = list(conflicts.values_list("standing", "contrary"))
        sides = self._readable(set(chain(*pairs)))
        for ours, theirs in (*pairs, *(pair[::-1] for pair in pairs)):
            for source in taking_side[ours] if theirs in sides else []:
                if sides[theirs].facts[0] not in source.facts:
                    mark_as_rivals(source, sides[theirs])

    def _readable(self, keys: set[int]) -> dict[int, Source]:
        memories = self.scope.memories().filter(pk__in=keys).with_source().order_by("pk")
        return self.statements(memories) if keys else {}


def _own(facts: list[Memory]) -> list[Memory]:
    """An observation's facts, without those of the earlier state that it tells of."""
    return [fact for fact in facts if fact.valid_until == facts[0].valid_until]


def _vote(ranking: list, members: Iterable) -> float:
    """A passage's share in reciprocal rank fusion, by the best place that one of its members has."""
    own = set(members)
    return next((1 / (FUSION_DAMPING + at) for at, member in enumerate(ranking) if member in own), 0)
