"""An entity's profile: its most important observations in one text.

It is first made of their own words, at once and under the lock. An LLM then words it, and that text stands
until those observations change.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from banks.lock import needs_lock
from banks.models import Bank
from memory.consolidation import beliefs
from memory.consolidation.beliefs import BeliefChange, supporting_evidence, wording_of
from memory.consolidation.cases import Tags
from memory.consolidation.engines.contract import ProfileSentence
from memory.consolidation.importance import importance
from memory.inference import count_tokens
from memory.models import AddedEvidence, Conflict, Evidence, Memory, Mention
from memory.models.documents import digest_of
from memory.queries.changes import Successor, successors_of
from memory.scope import Scope
from memory.text.additions import ADDED_DATE
from memory.text.layout import Layout
from memory.text.segments import SECRET_MASK
from memory.text.terms import terms_of

ProfileKey = tuple[int, Tags]  # an entity's key, and a scope

MIN_FACTS = 5
MAX_CANDIDATES = 150  # the newest; with those already in the profile, they bound the cost
MAX_TOKENS, MAX_USER_TOKENS = 200, 500
MAX_LINE_TOKENS = 70
MIN_TELLING_TERMS = 4  # with its subject's name; a shorter statement seldom stands alone
MAX_REPEATED_RATIO = 0.6  # of a statement's terms, that the profile already has
MAX_SHOWN = 30  # observations, to an LLM
MAX_SHOWN_TOKENS = 150  # of each
MAX_WRITTEN_TOKENS = 300
PROFILES_PER_BATCH = 8
OF_ONESELF = re.compile(r"\b(?:i|im|ive|me|my|we|our)\b", re.IGNORECASE)
PARTLY_OUTDATED = "(older; a line above changes part of this)"
MASKED_SECRET = SECRET_MASK * 2


class ProfileLine(NamedTuple):
    text: str
    said_at: datetime | None


@dataclass(frozen=True)
class Unwritten:
    """A profile that an LLM has yet to word, and what from."""

    key: int
    name: str  # the entity's, as the profile's own scope has it
    observations: list[Memory]
    digest: str


def affected_by(keys: set[int]) -> set[ProfileKey]:
    """The profiles that these observations are, or may have a place in."""
    named = Mention.objects.filter(memory__in=keys, memory__type=Memory.Type.OBSERVATION)
    themselves = Memory.objects.filter(pk__in=keys, profile_of__isnull=False)
    rows = [*named.values_list("entity", "memory__tags"), *themselves.values_list("profile_of", "tags")]
    return {(entity, tuple(tags)) for entity, tags in rows}


@needs_lock
def refresh(bank: Bank, keys: set[ProfileKey], change: int) -> None:
    """Rewrite these profiles, and delete those whose entities have too few facts."""
    existing = Memory.objects.filter(profile_of__in={entity for entity, _ in keys})
    profiles = {(row.profile_of_id, tuple(row.tags)): row for row in existing}
    for key in sorted(keys):
        profile = profiles.get(key)
        ranked, names = _ranked_observations(key, profile)
        lines = _choose(ranked, names)
        if (
            lines
            and profile
            and profile.source_digest
            and profile.source_digest == _digest(_shown(ranked, lines))
        ):
            continue
        if lines:
            sentences = [ProfileSentence(wording_of(line), [line]) for line in lines]
            _write(profile or _new_profile(bank, key), sentences, "", change)
        elif profile:
            profile.delete()


def waiting_for_words(bank: Bank) -> list[Unwritten]:
    waiting = Memory.objects.filter(bank=bank, profile_of__isnull=False, source_digest="")
    return list(map(_unwritten, waiting.order_by("-changed")[:PROFILES_PER_BATCH]))


@needs_lock
def save_words(read: Unwritten, sentences: list[ProfileSentence], change: int) -> None:
    """Give a profile an LLM's sentences, unless its observations have changed. With none, it stays."""
    profile = Memory.objects.filter(pk=read.key).first()
    if not profile or _unwritten(profile).digest != read.digest:
        return
    fitting, tokens_left = [], MAX_WRITTEN_TOKENS
    for sentence in sentences:
        if (size := count_tokens(sentence.text)) <= tokens_left:
            fitting.append(sentence)
            tokens_left -= size
    if fitting:
        _write(profile, fitting, read.digest, change)
    else:
        Memory.objects.filter(pk=profile.pk).update(source_digest=read.digest)


def profile_of_user(scope: Scope) -> list[ProfileLine]:
    """The lines of a profile of whoever the scope is about, the most important first.

    It is chosen on request, as a user may have no name, and chats under several sets of tags.
    """
    is_waiting = Q(type=Memory.Type.WORLD, consolidated_at=None)
    # What only the assistant said is an experience, and tells nothing of the user.
    told = Evidence.objects.filter(belief=OuterRef("pk"), supports=True, fact__type=Memory.Type.WORLD)
    known = scope.memories().filter(Q(Exists(told), type=Memory.Type.OBSERVATION) | is_waiting)
    current = known.filter(profile_of=None, valid_until=None).defer("embedding")
    scored = list(current.annotate(importance=importance()).order_by("-importance")[:MAX_CANDIDATES])
    given = scope.memories().exclude(given_name="").values_list("given_name", flat=True)
    names, outdated = {"user", *given.distinct()}, successors_of(scored, scope)
    updates = _partial_updates(outdated)
    ranks: dict[Memory, float] = {
        row: max(_rank(row, row.importance, name) for name in names)
        for row in scored
        if row.pk not in outdated or row.pk in updates
    }
    ranked = sorted(ranks, key=lambda row: (-ranks[row], -row.pk))
    in_order = dict.fromkeys(one for row in ranked for one in (*updates.get(row.pk, ()), row))
    lines = _choose(list(in_order), names, MAX_USER_TOKENS)
    return [
        ProfileLine(wording_of(line) + f" {PARTLY_OUTDATED}" * (line.pk in updates), line.mentioned_at)
        for line in lines
        if set(updates.get(line.pk, ())) <= set(lines)
    ]


def _partial_updates(outdated: dict[int, Successor]) -> dict[int, list[Memory]]:
    """What changed only a part of each. To drop "vegan and allergic to nuts" would lose the allergy."""
    partial = Conflict.objects.filter(standing__in=outdated, is_partial=True, outcome=Conflict.Outcome.BOTH)
    return {key: [outdated[key].memory] for key in partial.values_list("standing", flat=True)}


def _unwritten(profile: Memory) -> Unwritten:
    assert profile.profile_of_id
    ranked, names = _ranked_observations((profile.profile_of_id, tuple(profile.tags)), profile)
    shown = _shown(ranked, _choose(ranked, names))
    return Unwritten(profile.pk, max(sorted(names), key=len, default=""), shown, _digest(shown))


def _shown(ranked: list[Memory], lines: list[Memory]) -> list[Memory]:
    """What an LLM is given. The lines are among them, since they stay if it gives nothing."""
    short = [observation for observation in ranked if observation.token_count <= MAX_SHOWN_TOKENS]
    return list(dict.fromkeys([*short[:MAX_SHOWN], *lines]))


def _digest(observations: list[Memory]) -> str:
    facts = _evidence_of([observation.pk for observation in observations]).values_list("fact", flat=True)
    return digest_of(repr((sorted((wording_of(one), one.is_pinned) for one in observations), sorted(facts))))


def _new_profile(bank: Bank, key: ProfileKey) -> Memory:
    return Memory(bank=bank, type=Memory.Type.OBSERVATION, profile_of_id=key[0], tags=list(key[1]))


def _ranked_observations(key: ProfileKey, profile: Memory | None) -> tuple[list[Memory], set[str]]:
    """An entity's current observations, the most important first, and the names that they call it."""
    entity, tags = key
    mentions = Mention.objects.filter(
        entity=entity,
        memory__type=Memory.Type.OBSERVATION,
        memory__state=Memory.State.VALID,
        memory__tags=list(tags),
    ).values_list("memory", "name")
    newest = mentions.values_list("memory", "name", "memory__is_pattern").order_by("-memory")[:MAX_CANDIDATES]
    names = {observation: name for observation, name, _ in newest}
    plain = [observation for observation, _, is_pattern in newest if not is_pattern]
    if len(names) == MAX_CANDIDATES and profile:
        cited = supporting_evidence().filter(fact__in=list(profile.evidence.values_list("fact", flat=True)))
        names |= mentions.filter(memory__in=list(cited.values_list("belief", flat=True)))
    if len(plain) < MIN_FACTS and _evidence_of(plain)[:MIN_FACTS].count() < MIN_FACTS:
        return [], set()
    current = Memory.objects.filter(pk__in=names, valid_until=None).defer("embedding")
    scored = list(current.annotate(importance=importance()))
    outdated = successors_of(scored)
    ranks: dict[Memory, float] = {
        row: _rank(row, row.importance, names[row.pk]) for row in scored if row.pk not in outdated
    }
    return sorted(ranks, key=lambda row: (-ranks[row], -row.pk)), set(names.values())


def _choose(ranked: list[Memory], names: set[str], max_tokens: int = MAX_TOKENS) -> list[Memory]:
    """The first that fit, and do not repeat each other."""
    lines, tokens_left, covered = [], max_tokens, set(terms_of(" ".join(names)))
    name_terms, is_nearly_full = frozenset(covered), False
    for observation in ranked:
        fits = observation.token_count <= min(tokens_left, MAX_LINE_TOKENS)
        is_nearly_full |= tokens_left < observation.token_count <= MAX_LINE_TOKENS
        if fits and Layout.of(observation).kind != "code" and MASKED_SECRET not in observation.text:
            statement = Layout.of(observation).statement
            terms = set(terms_of(statement)) - name_terms
            # The last of the room would go to scraps, as only they fit.
            if is_nearly_full and len(terms_of(ADDED_DATE.sub("", statement))) < MIN_TELLING_TERMS:
                continue
            if terms and len(terms & covered) <= MAX_REPEATED_RATIO * len(terms):
                lines.append(observation)
                tokens_left -= observation.token_count
                covered |= terms
    return lines


def _rank(observation: Memory, importance: float, name: str) -> float:
    layout = Layout.of(observation)
    statement, first = layout.statement, name.split()[0]
    is_about_it = bool(re.match(rf"(?:the )?{re.escape(first)}\b", statement, re.I))
    return (
        importance
        + 4 * observation.is_pinned
        + 2 * observation.authority
        + observation.is_pattern
        + min(observation.proof_count - 1, 3) / 4
        + is_about_it
        - (layout.kind != "sentence") / 2
        - (len(terms_of(statement)) < MIN_TELLING_TERMS) * 0.75
        - 2 * _is_reaction(observation)
        - (first.casefold() not in statement.casefold())
    )


def _is_reaction(observation: Memory) -> bool:
    """Whether it is a few words on what was just said. Its vector, and so its importance, comes from that."""
    speaker, _, words = ADDED_DATE.sub("", Layout.of(observation).statement).partition(": ")
    is_brief = 0 < len(terms_of(words)) < MIN_TELLING_TERMS and not OF_ONESELF.search(words)
    return bool(observation.cue) and is_brief and observation.cue not in speaker


def _evidence_of(observations: list[int]) -> QuerySet[Evidence]:
    return Evidence.objects.filter(belief__in=observations, supports=True, fact__state=Memory.State.VALID)


def _write(profile: Memory, sentences: list[ProfileSentence], digest: str, change: int) -> None:
    text = " ".join(one.text if one.text[-1] in ".!?…。" else f"{one.text}." for one in sentences)
    lines = [observation for sentence in sentences for observation in sentence.observations]
    facts_of = defaultdict(list)
    evidence = _evidence_of([line.pk for line in lines]).order_by("pk")
    for belief, fact in evidence.values_list("belief", "fact"):
        facts_of[belief].append(fact)
    facts = dict.fromkeys(fact for line in lines for fact in facts_of[line.pk])
    known = set(profile.evidence.values_list("fact", flat=True)) if profile.pk else set()
    previous = profile.text
    if profile.source_digest != digest:
        profile.source_digest = digest
        profile.save(update_fields=["source_digest"])
    if text == previous and known == facts.keys():
        return
    profile.embedding = lines[0].embedding  # it is found through its entity, never by search
    beliefs.set_text(profile, text, change)
    profile.evidence.exclude(fact__in=facts).delete()
    added = [fact for fact in facts if fact not in known]
    Evidence.objects.bulk_create(
        Evidence(bank_id=profile.bank_id, belief=profile, fact_id=fact) for fact in added
    )
    beliefs.recount_evidence(profile)
    profile.save()
    # A correction may keep the words of any fact that its observation once had, and erasure must find them.
    pinned = [line.pk for line in lines if line.is_pinned]
    former_evidence = AddedEvidence.objects.filter(entry__belief__in=pinned)
    added += sorted(set(former_evidence.values_list("fact", flat=True)) - facts.keys())
    cause = "created" if not previous else "refined" if text != previous else "reinforced"
    beliefs.record_history(BeliefChange(profile, cause, previous, added))
