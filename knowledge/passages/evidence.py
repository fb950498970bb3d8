"""What the bank knows of a passage's facts: their beliefs, a curator's rulings, and newer evidence."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np
from django.db.models import Min, Q, QuerySet

from knowledge.statements import Statement
from memory.consolidation.beliefs import supporting_evidence
from memory.consolidation.conflicts import open_conflicts
from memory.index import among
from memory.inference import embed
from memory.inference.judges import SURE_CHANGE, judge_pairs
from memory.models import Memory, Ruling
from memory.models.memories import HAS_ONLY_DAY_ADDED
from memory.queries.changes import successors_of
from memory.queries.citing import facts_behind
from memory.scope import Scope
from memory.text.layout import Layout

MAX_NOTE_LENGTH = 800  # characters; a longer text is a document
MAX_NOTES_COMPARED, MAX_NOTES_JUDGED = 2000, 10  # the newest
MIN_NOTE_COSINE = 0.5  # from here, a note speaks of the same matter as a sentence
MIN_WORDS_COSINE = 0.45  # the same, without their addresses
ADDRESS = re.compile(r"(?<!\S)(?=\S*?(?:\w@\w|://|[a-z]\.[a-z][\w-]+\.[a-z]{2}))\S+")


class Bearing(Enum):
    """How another statement bears on a fact."""

    REPLACES = auto()
    MAY_REPLACE = auto()
    DISAGREES = auto()
    ADDS = auto()
    DIFFERS = auto()  # from a file that states no date, so that either may be the newer


LABELS = {
    Bearing.REPLACES: "Update",
    Bearing.MAY_REPLACE: "Newer",
    Bearing.DISAGREES: "Another source disagrees",
    Bearing.ADDS: "Later note",
    Bearing.DIFFERS: "A dated note differs",
}


class OtherEvidence(NamedTuple):
    bearing: Bearing
    statement: Statement

    @property
    def is_newer(self) -> bool:
        return self.bearing in (Bearing.REPLACES, Bearing.MAY_REPLACE)


def statements_of(scope: Scope, facts: Iterable[Memory]) -> dict[int, Statement]:
    """Each fact as a statement, by its key: through its observation, if the scope reads one."""
    by_key = {fact.pk: fact for fact in facts}
    rows = supporting_evidence().filter(among(by_key, "fact")).order_by("-pk").values_list("fact", "belief")
    belief_keys = dict(rows)
    beliefs = scope.memories_for_pk_lookup().filter(among(belief_keys.values())).in_bulk()
    return {
        key: Statement(beliefs.get(belief_keys.get(key), fact), [fact], 0) for key, fact in by_key.items()
    }


def rulings_on(scope: Scope, facts: Sequence[Memory]) -> dict[int, Memory | None]:
    """For each fact that a person corrected, the memory with their words; None for one that they rejected."""
    ruled: dict[int, Memory | None] = {
        fact.pk: None for fact in facts if fact.is_overruled or fact.state != Memory.State.VALID
    }
    overruled = [fact.pk for fact in facts if fact.is_overruled and fact.state == Memory.State.VALID]
    behind = defaultdict(list, {fact.pk: [fact.pk] for fact in facts if fact.pk not in ruled})
    for fact, belief in supporting_evidence().filter(fact__in=overruled).values_list("fact", "belief"):
        behind[belief].append(fact)
    edits = Ruling.objects.filter(among(behind, "memory"), kind=Ruling.Kind.EDIT, undone_at=None)
    edits = edits.filter(scope.tags("memory__tags"), memory__state=Memory.State.VALID)
    for edit in edits.select_related("memory"):
        if edit.before.get("text") != edit.memory.text:
            ruled |= dict.fromkeys(behind[edit.memory_id], edit.memory)
    return ruled


def other_evidence(scope: Scope, facts: Sequence[Memory]) -> dict[int, list[OtherEvidence]]:
    """What replaces, disputes or adds to each of these facts, as far as the scope may see it."""
    any_type = Scope(scope.bank, scope.groups)
    found = _changes(any_type, facts)
    found += [(key, Bearing.DISAGREES, other) for key, other in _disputes(scope, facts)]
    cited = Memory.objects.filter(among(fact.pk for fact in facts))
    found += [(key, Bearing.MAY_REPLACE, row) for key, row in newer_rows(scope, cited)]
    known = {other for *_, other in found}
    backing = set(supporting_evidence().filter(among(known, "belief")).values_list("fact", flat=True))
    found += [(key, bearing, note) for key, bearing, note in newer_notes(scope, cited) if note not in backing]
    memories = any_type.memories_for_pk_lookup().filter(among({key for *_, key in found})).with_source()
    behind = facts_behind(any_type, memories)
    statements = {
        memory.pk: Statement(memory, behind[memory.pk], 0) for memory in memories if behind[memory.pk]
    }
    statements |= statements_of(scope, (memory for memory in memories if memory.is_fact))
    evidence = defaultdict(list)
    for key, bearing, other in found:
        if other in statements:
            evidence[key].append(OtherEvidence(bearing, statements[other]))
    return evidence


def _changes(scope: Scope, facts: Sequence[Memory]) -> list[tuple[int, Bearing, int]]:
    """The key of each fact that has a successor, with that of the successor.

    Where one statement seems to end several rules of a document, it seldom ends all, so none is struck out.
    """
    successors = successors_of(facts, scope)
    ended = defaultdict(set)
    for fact in facts:
        if fact.pk in successors and successors[fact.pk].is_sure and Layout.of(fact).headings:
            ended[successors[fact.pk].memory.pk, fact.source.part_id].add(fact)
    doubtful = {fact.pk for own in ended.values() if len({fact.text for fact in own}) > 1 for fact in own}
    return [
        (key, Bearing.REPLACES if is_sure and key not in doubtful else Bearing.MAY_REPLACE, memory.pk)
        for key, (memory, is_sure) in successors.items()
    ]


def _disputes(scope: Scope, facts: Sequence[Memory]) -> list[tuple[int, int]]:
    """The key of each fact that is one side of an open conflict, with that of the belief on the other."""
    rows = supporting_evidence().filter(among([fact.pk for fact in facts], "fact"))
    stated = defaultdict(list)
    for fact, belief in rows.values_list("fact", "belief"):
        stated[belief].append(fact)
    conflicts = open_conflicts(scope.bank).filter(Q(among(stated, "standing")) | Q(among(stated, "contrary")))
    return [
        (fact, other)
        for pair in conflicts.values_list("standing", "contrary")
        for own, other in (pair, pair[::-1])
        for fact in stated[own]
    ]


def newer_notes(
    scope: Scope, facts: QuerySet[Memory], changed_after: int = 0
) -> list[tuple[int, Bearing, int]]:
    """Pair each note that may be later with the fact of these documents that it speaks of, by their keys.

    Consolidation may miss a change, and a reader still has to see it. A note that is more private than the
    document, or has less authority, stays off its page.
    """
    notes = Scope(scope.bank, scope.groups, Memory.FACT_TYPES).memories()
    notes = notes.filter(changed__gt=changed_after, valid_until=None, speaker="", is_lasting=True)
    notes = notes.filter(chunk__part__length__lte=MAX_NOTE_LENGTH).exclude(
        layout__kind__in=["field", "code", "row"], layout__has_key="kind"
    )
    is_prose = Q(speaker="") & ~Q(layout__kind="field", layout__has_key="kind")
    in_document = Q(layout__has_key="headings") | (is_prose & Q(chunk__part__length__gt=MAX_NOTE_LENGTH))
    facts = facts.filter(in_document, is_lasting=True).exclude(mentioned_at=None)
    older = list(facts) if facts.exists() and notes.exists() else []
    if not older:
        return []
    undated = set(facts.filter(HAS_ONLY_DAY_ADDED).values_list("pk", flat=True))
    may_be_later = Q(mentioned_at__gt=facts.aggregate(first=Min("mentioned_at"))["first"])
    if undated:
        may_be_later |= ~HAS_ONLY_DAY_ADDED & Q(mentioned_at__isnull=False)
    notes = notes.filter(may_be_later).annotate(is_undated=HAS_ONLY_DAY_ADDED)
    vectors = np.array([fact.embedding for fact in older], dtype=np.float32)
    later, unordered = list[tuple[Memory, Memory]](), list[tuple[Memory, Memory]]()
    for note in notes.order_by("-pk")[:MAX_NOTES_COMPARED]:
        cosines = vectors @ np.array(note.embedding, dtype=np.float32)
        near = [
            older[at]
            for at in sorted(np.flatnonzero(cosines >= MIN_NOTE_COSINE), key=lambda at: -cosines[at])
        ]
        near = _beyond_addresses(note, near)
        if old := next((fact for fact in near if _may_follow(note, fact)), None):
            later.append((old, note))
        elif not note.is_undated:
            unordered += [(fact, note) for fact in near if fact.pk in undated and _may_stand_by(note, fact)][
                :1
            ]
    # Under headings, like wording is common and means little. There it has to tell of a change.
    titled = [pair for pair in later if Layout.of(pair[1]).headings]
    later = [pair for pair in later if pair not in titled] + _changing(titled)
    return [
        (old.pk, bearing, new.pk)
        for bearing, pairs in ((Bearing.ADDS, later), (Bearing.DIFFERS, _changing(unordered)))
        for old, new in pairs
    ]


def _beyond_addresses(note: Memory, near: list[Memory]) -> list[Memory]:
    """Those that are near a note without its addresses too: to the embedder, one domain is one subject."""
    if not (near and ADDRESS.search(note.text)):
        return near
    near = near[:MAX_NOTES_JUDGED]
    ours, *theirs = embed([ADDRESS.sub("", memory.text) for memory in (note, *near)])
    return [fact for fact, vector in zip(near, theirs, strict=True) if ours @ vector >= MIN_WORDS_COSINE]


def _changing(pairs: list[tuple[Memory, Memory]]) -> list[tuple[Memory, Memory]]:
    judged = pairs[:MAX_NOTES_JUDGED]
    relations = judge_pairs([(Layout.of(old).short_text, Layout.of(new).short_text) for old, new in judged])
    return [pair for pair, relation in zip(judged, relations, strict=True) if relation.changed >= SURE_CHANGE]


def newer_rows(scope: Scope, facts: QuerySet[Memory], changed_after: int = 0) -> list[tuple[int, int]]:
    """Pair tables' rows with other values for them in the newest edition: same headings, header and name."""
    rows = Scope(scope.bank, scope.groups, Memory.FACT_TYPES).memories().filter(layout__kind="row")
    rows = rows.filter(changed__gt=changed_after, valid_until=None).exclude(mentioned_at=None)
    older = (
        list(facts.filter(layout__kind="row", layout__has_key="headings").defer("embedding"))
        if rows.exists()
        else []
    )
    editions = defaultdict(list)
    paths = list({tuple(row.layout["headings"]) for row in older})
    for path in paths:
        for row in rows.filter(layout__headings=list(path)).with_source().order_by("mentioned_at", "pk"):
            editions[_name_of_row(row)].append(row)
    pairs = []
    for old in older:
        later = [row for row in editions[_name_of_row(old)] if _may_follow(row, old)]
        newest = [row for row in later if row.source.part_id == later[-1].source.part_id]
        if len(newest) == 1 and newest[0].layout["cells"] != old.layout["cells"]:
            pairs.append((old.pk, newest[0].pk))
    return pairs


def _name_of_row(row: Memory) -> tuple[str, ...]:
    layout = Layout.of(row)
    return (*layout.headings, *layout.header, *layout.cells[:1])


def _may_follow(note: Memory, fact: Memory) -> bool:
    is_newer = bool(note.mentioned_at and fact.mentioned_at and note.mentioned_at > fact.mentioned_at)
    return is_newer and _may_stand_by(note, fact)


def _may_stand_by(note: Memory, fact: Memory) -> bool:
    return note.authority >= fact.authority and set(note.tags) <= set(fact.tags)
