"""Make a draft of a model's fact, or of the source's own words."""

import calendar
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

from memory.entities.recognition import MAX_NAME_LENGTH, Name
from memory.models import Entity, Memory
from memory.retain.engines.contract import DraftFact, KnownEntity, Passage
from memory.retain.engines.llm.excerpt import Excerpt, drafts_from
from memory.retain.engines.llm.prompt import ProposedFact, ProposedTime
from memory.text import additions, dating
from memory.text.layout import Layout
from memory.text.segments import Segment
from memory.text.terms import terms_of
from memory.text.times import Period, TimeMention, spoken_day


def as_written(excerpt: Excerpt, passage: Passage, local_drafts: list[DraftFact]) -> DraftFact:
    """An excerpt as one fact, in its own words."""
    first, overlapping = excerpt.lines[0].segment, drafts_overlapping(excerpt, local_drafts)
    layout = Layout(body=excerpt.text, headings=list(first.headings))
    if len(excerpt.lines) == 1 and first.kind in ("item", "code") and not first.speaker:
        layout.kind, layout.body = first.kind, excerpt.lines[0].words.text
    layout.lead = first.lead
    turns = {line.segment.speaker for line in excerpt.lines}
    # A turn that the local engine took for small talk has the speaker of that person's other turns.
    theirs = [segment for segment in passage.segments if segment.speaker in turns]
    spoken = drafts_from(theirs, overlapping) or drafts_from(theirs, local_drafts)
    speakers = {draft.speaker for draft in spoken}
    is_own = bool(spoken) and all(draft.type == Memory.Type.EXPERIENCE for draft in spoken)
    times = _times_in(excerpt, passage)
    return DraftFact(
        layout,
        *excerpt.span,
        type=Memory.Type.EXPERIENCE if is_own else Memory.Type.WORLD,
        speaker=speakers.pop() if len(speakers) == 1 else "",
        names=list(dict.fromkeys(name for draft in overlapping for name in draft.names)),
        # However a model words a question, a what-if or an assistant's advice, it is no belief.
        is_lasting=not overlapping or any(draft.is_lasting or not draft.speaker for draft in overlapping),
        occurred=times[0].period if times else None,
    )


def as_taken_up(advice: DraftFact, last_turn: DraftFact) -> DraftFact:
    """A quote of an assistant's words that ends in a person's, such as "Will do", is that person's."""
    if advice.type == Memory.Type.EXPERIENCE and last_turn.type == Memory.Type.WORLD and last_turn.speaker:
        return replace(advice, type=last_turn.type, speaker=last_turn.speaker)
    return advice


def in_models_words(
    proposed: ProposedFact, quoted: DraftFact, segment: Segment, passage: Passage, whole: Excerpt
) -> tuple[DraftFact, str]:
    """The draft of a quote with a model's words, names and time; and the claim that the judge must find true.

    A date that the model worked out is part of that claim. One that we did is not.
    """
    text = claim = " ".join(proposed.fact.split())
    times = dating.times_in(text, segment, passage.said_at)
    occurred = times[0].period if times and quoted.occurred else quoted.occurred
    if named := _time_named(proposed.when, text, segment.said_at or passage.said_at):
        if ours := next((one for one in times if one.start < named.end and named.start < one.end), None):
            occurred = ours.period
        else:
            occurred, claim = named.period, additions.with_dates(text, [named])
            times = sorted([*times, named], key=lambda one: one.start)
    elif times and not quoted.occurred:
        # A model may leave out what made it a rule, so the source's own words must be dated too.
        dated = [one.period for one in _times_in(whole, passage)]
        times = [one for one in times if one.period in dated]
    # The local engine alone knows an assistant's advice for what it is, however a model words it.
    is_ours_to_say = proposed.lasting is None or (quoted.type == Memory.Type.EXPERIENCE and proposed.lasting)
    draft = replace(
        quoted,
        layout=Layout(body=additions.with_dates(text, times), headings=quoted.layout.headings),
        names=_names(proposed, quoted, passage.background.known),
        occurred=occurred,
        is_lasting=quoted.is_lasting if is_ours_to_say else bool(proposed.lasting),
    )
    return draft, claim


def _times_in(excerpt: Excerpt, passage: Passage) -> list[TimeMention]:
    lines = excerpt.lines
    return [one for line in lines for one in dating.times_in(line.words.text, line.segment, passage.said_at)]


def _time_named(when: ProposedTime | None, fact: str, said_at: datetime | None) -> TimeMention | None:
    """The model's time, if its words are in the fact and its days can be read."""
    if not (when and when.words.strip()) or (start := fact.lower().find(when.words.lower())) < 0:
        return None
    try:
        first, last = (date.fromisoformat(day[:10]) for day in (when.start, when.end or when.start))
    except ValueError:
        return None
    if not (first <= last and first.year > 1 and last.year < 9999):
        return None
    opens = datetime.combine(first, time(), said_at.tzinfo if said_at else UTC)
    closes = datetime.combine(last, time(23, 59, 59), opens.tzinfo)
    period, end = Period(opens, closes, _label(opens, closes)), start + len(when.words)
    return TimeMention(
        period, start, end, when.words, "absolute" if str(first.year) in when.words else "deictic"
    )


def _label(start: datetime, end: datetime) -> str:
    """A period in the words that `additions` knows for ours."""
    if start.day == 1 and (end + timedelta(days=1)).day == 1:
        is_years = (start.month, end.month) == (1, 12)
        ends = [
            str(day.year) if is_years else f"{calendar.month_name[day.month]} {day.year}"
            for day in (start, end)
        ]
    else:
        ends = [spoken_day(start), spoken_day(end)]
    return " to ".join(dict.fromkeys(ends))


def _names(proposed: ProposedFact, quoted: DraftFact, known: list[KnownEntity]) -> list[Name]:
    """The model's names and the speaker's, or with none the local engine's, as far as the fact has them."""
    found = {name.text: name for name in quoted.names}
    names = {text: name for text, name in found.items() if text == quoted.speaker or not proposed.entities}
    keys = {number: one.entity.pk for number, one in enumerate(known, 1)}
    for entity in proposed.entities:
        text = " ".join(entity.name.split())
        kind = entity.kind.lower().replace("organization", Entity.Kind.ORGANISATION)
        name = Name(text, kind) if kind in Entity.Kind.values else found.get(text, Name(text))
        names[text] = replace(name, likely_entity=keys.get(entity.known or 0))
    said = set(terms_of(proposed.fact))
    return [
        name
        for text, name in names.items()
        if len(text) <= MAX_NAME_LENGTH and (terms := set(terms_of(text))) and terms <= said
    ]


def drafts_overlapping(excerpt: Excerpt, drafts: list[DraftFact]) -> list[DraftFact]:
    start, end = excerpt.span
    return [draft for draft in drafts if draft.start < end and start < draft.end]
