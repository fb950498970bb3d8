"""Notice a transcript that opens with the whole of an earlier one, and read only what it adds.

The facts of the repeated turns stay with the earlier part. When that goes, the later one is read whole.
"""

import hashlib
from collections import defaultdict
from dataclasses import dataclass

from django.db.models import F, Q

from banks import operations
from banks.lock import needs_lock, writing
from banks.models import Bank
from memory import lifecycle
from memory.models import Chunk, Part
from memory.retain import chunking, job
from memory.text.segments import Segment
from memory.text.speakers import user_named_in

# Turns with no times may be the same by chance: "Took 10 mg", "Noted". So many must agree, to be one chat.
MIN_REPEATED_TURNS = 2
MIN_TURNS_OF_COPY = 4  # where nothing is added
MAX_OPENINGS = 2000  # the longest ones are looked for
ORPHANED = Q(repeats=None, repeated_length__gt=0, is_retired=False)


@dataclass(frozen=True)
class Openings:
    """The ways in which a transcript may go on from another."""

    whole: str  # the digest of all its turns; blank if it is no transcript, or too short to be known again
    ends: dict[str, int]  # where an opening ends in the text, by the digest of its turns

    @classmethod
    def of(cls, segments: list[Segment], context: str) -> "Openings":
        spoken = [segment for segment in segments if segment.speaker]
        if not spoken:
            return cls("", {})
        running, ends, turns, whole = hashlib.sha256(user_named_in(context).encode()), {}, 0, ""
        for segment, before in zip(spoken, [None, *spoken], strict=False):
            turns += before is None or before.speaker != segment.speaker
            running.update(repr((segment.speaker, str(segment.said_at), segment.source.split())).encode())
            whole = running.hexdigest() if segment.said_at or turns >= MIN_REPEATED_TURNS else ""
            if whole and (segment.said_at or segment is not spoken[-1] or turns >= MIN_TURNS_OF_COPY):
                ends[whole] = segment.end
        return cls(whole, dict(list(ends.items())[-MAX_OPENINGS:]))


@needs_lock
def link(bank: Bank, new: list[tuple[Part, Openings]]) -> None:
    """Have each of these saved parts skip the longest earlier transcript that it opens with."""
    wanted: dict[tuple[str, ...], list[str]] = defaultdict(list)
    by_digest = defaultdict(list)
    for part, openings in new:
        if openings.ends:
            wanted[tuple(part.tags)] += openings.ends
    for tags, digests in wanted.items():
        earlier = Part.objects.filter(bank=bank, is_retired=False, tags=list(tags), turns_digest__in=digests)
        for part in earlier.exclude(ORPHANED).order_by("pk"):
            by_digest[part.turns_digest].append(part)
    for part, openings in new:
        known = (each for digest in reversed(openings.ends) for each in by_digest.get(digest, []))
        if original := next((each for each in known if _may_stand_for(each, part)), None):
            part.repeats, part.repeated_length = original, openings.ends[original.turns_digest]
    Part.objects.bulk_update(
        [part for part, _ in new if part.repeats_id], ["repeats", "repeated_length"], 500
    )


def _may_stand_for(original: Part, part: Part) -> bool:
    """Only a part that was stored before does, so that no two can wait for each other's facts."""
    is_earlier = original.pk < part.pk and original.document_id != part.document_id
    return is_earlier and lifecycle.labels_of(original) == lifecycle.labels_of(part)


@needs_lock
def unlink(bank: Bank, parts: list[Part]) -> None:
    """These parts were retired or relabelled, so they no longer stand for others, nor others for them."""
    # A retired part still has the words of what it repeats, and erasure finds them through its link.
    linked = Q(repeats__in=parts) | Q(pk__in=[part.pk for part in parts if part.repeats_id], is_retired=False)
    if Part.objects.filter(linked).update(repeats=None):
        read_orphans(bank)


@needs_lock
def read_orphans(bank: Bank) -> None:
    """Queue the reading of turns that were skipped for a transcript which has since gone."""
    orphans = list(Part.objects.filter(ORPHANED, bank=bank).order_by("pk"))
    if not orphans:
        return
    Chunk.objects.filter(part__in=orphans, start__lt=F("part__repeated_length")).update(is_extracted=False)
    Part.objects.filter(pk__in=[part.pk for part in orphans]).update(repeated_length=0)
    link(bank, [(part, Openings.of(chunking.read_segments(part.text()), part.context)) for part in orphans])
    operations.enqueue(bank, job.KIND, job.payload_for(orphans, len(orphans)))


def sweep() -> None:
    """Find the orphans that an erasure has left."""
    for bank in Bank.objects.filter(pk__in=Part.objects.filter(ORPHANED).values("bank")):
        with writing(bank):
            read_orphans(bank)
