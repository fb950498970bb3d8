"""Answer with the bank's own statements: the few that fit best, from the highest layer that has one."""

import re
from collections import defaultdict
from datetime import datetime

from knowledge.reflect.engines.contract import LAYERS, MIN_ANSWERING_FIT, UNKNOWN, Draft, Inquiry, Source
from knowledge.statements import Statement
from knowledge.statements.points import Point
from memory.inference.tokens import count_tokens, first_tokens
from memory.models.documents import Authority
from memory.text.layout import Layout
from memory.text.rendering import escape
from memory.text.roles import CAUSE, reversed_verbs
from memory.text.terms import terms_of

UNSURE = "I don't know for sure. The nearest that this bank has:"
NO_DIRECTIVES = "This bank's directives were not applied, because that takes an LLM."

# In the reranker's logits.
MIN_NEAR_FIT = -4.0
FIT_MARGIN = 3.0  # behind the best, a statement only shares the question's words
FIT_PER_WORTH = 8.0  # for each unit of a point's worth
MAX_STATEMENTS = {True: 3, False: 2}  # when they answer, and when they are only near
MIN_REPEATED_SHARE = 0.8
GENERATED_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")

# How an answer with one ordinary source opens, by the bank's skepticism.
ONE_SOURCE_HEDGES = {4: "One source says: ", 5: "Only one source says this, and nothing confirms it: "}
CASUAL_HEDGE = "Said only in passing: "


def answer(inquiry: Inquiry, sources: list[Source]) -> Draft:
    """Choose the statements that answer, and set them out within the token budget."""
    usable = _on_subject(inquiry.question, list(filter(_may_answer, sources)))
    backwards = {source: verbs for source in usable if (verbs := _reversed_verbs(inquiry.question, source))}
    # "Bob married Alice" is still the nearest to "Who did Alice marry?". A cause is never near an effect.
    wrong = [source for source, verbs in backwards.items() if source.model_id or CAUSE in verbs]
    usable = [source for source in usable if source not in wrong]
    answering = [source for source in usable if source.fit >= MIN_ANSWERING_FIT and source not in backwards]
    current, earlier = _choose(answering or usable, MAX_STATEMENTS[bool(answering)])
    opening = "" if answering else UNSURE if current or earlier else UNKNOWN
    chosen = dict.fromkeys(current) | ({earlier: _replaced_at(earlier, usable)} if earlier else {})
    draft = _write(inquiry, opening, chosen)
    while len(chosen) > 1 and count_tokens(draft.text) > inquiry.max_tokens:
        chosen.popitem()
        draft = _write(inquiry, opening, chosen)
    text = first_tokens(draft.text, inquiry.max_tokens)
    body, source_list = text[: len(draft.body)], text[len(draft.body) :].lstrip()
    return Draft(body, draft.cited, source_list, [NO_DIRECTIVES] if inquiry.directives else [])


def _may_answer(source: Source) -> bool:
    """Whether a source may be quoted. A stale mental model may not: its facts answer in its place."""
    if source.model_id:
        return source.fit >= MIN_NEAR_FIT and not source.is_stale
    return source.fit >= MIN_NEAR_FIT and source.kind != "opinion" and not source.text.endswith("?")


def _on_subject(question: str, sources: list[Source]) -> list[Source]:
    """Keep the sources with a name that is asked for: the reranker takes Alice's job for Bob's."""
    names = set(terms_of(" ".join(re.findall(r"(?<=[\w,] )[A-Z][\w-]+", question))))
    return [source for source in sources if not names or names & set(terms_of(_all_words(source)))]


def _reversed_verbs(question: str, source: Source) -> set[str]:
    """The verbs for which a source, or the question that it answers, has the asked roles reversed."""
    return reversed_verbs(question, source.text, source.memory.cue if source.memory else source.question)


def _all_words(source: Source) -> str:
    return " ".join([source.title, source.text, *(f"{fact.cue} {fact.text}" for fact in source.facts)])


def _choose(sources: list[Source], count: int) -> tuple[list[Source], Source | None]:
    """What holds now, and one thing that it replaced."""
    earlier = [source for source in sources if _replaced_at(source, sources)]
    current = _best([source for source in sources if source not in earlier])[:count]
    lowest = max((source.fit for source in current), default=MIN_NEAR_FIT) - FIT_MARGIN
    return current, next(iter(_best([source for source in earlier if source.fit >= lowest])), None)


def _replaced_at(source: Source, others: list[Source]) -> datetime | None:
    """When it was superseded, or a later edition of its table gave its row again."""
    if source.replaced_at or not (row := _row_key(source)):
        return source.replaced_at
    later = [other for other in others if _row_key(other) == row and _precedence(other) > _precedence(source)]
    return min((_precedence(other)[1] for other in later if other.text != source.text), default=None)


def _row_key(source: Source) -> list[str]:
    layout = Layout.of(source.memory) if source.memory else Layout()
    return [*layout.headings, layout.lead, *layout.header, *layout.cells[:1]] if layout.kind == "row" else []


def _best(sources: list[Source]) -> list[Source]:
    """The best sources: a mental model's if one fits about as well as any, and otherwise memories."""
    highest = max((source.fit for source in sources), default=0)
    if curated := [source for source in sources if source.model_id and source.fit >= highest - FIT_MARGIN]:
        best = max(curated, key=lambda source: source.fit)
        return [source for source in curated if source.model_id == best.model_id]
    # Of two that disagree, the stronger and later one leads, and the other is told after it.
    leaders = [max([source, *source.rivals], key=_precedence) for source in sources if source.memory]
    outranked = [
        rival for source in leaders for rival in source.rivals if _precedence(rival) < _precedence(source)
    ]
    worth = {
        source: _worth(source)
        for source in leaders
        if not any(_is_covered(source, rival) for rival in outranked)
    }
    close = [source for source in worth if worth[source] >= max(worth.values()) - FIT_MARGIN]
    kept: list[Source] = []
    for source in sorted(close, key=lambda source: (LAYERS.index(source.kind), -worth[source])):
        if not any(_repeats(source, other) or source in other.rivals for other in kept):
            kept.append(source)
    return sorted(kept, key=lambda source: -worth[source])


def _precedence(source: Source) -> tuple[int, datetime]:
    """Of two memories that disagree, the one with more authority wins, and then the later one."""
    assert source.memory
    return source.memory.authority, source.memory.mentioned_at or source.memory.created_at


def _worth(source: Source) -> float:
    """Rank a source. As on a page, a decision is worth more than the options, or how things once were."""
    assert source.memory
    settled = Point([Statement(source.memory, source.facts, 0)]).worth
    proofs = min(source.memory.proof_count - 1, 3) / 2
    return source.fit + FIT_PER_WORTH * settled + proofs - FIT_MARGIN * source.is_stale


def _is_covered(source: Source, other: Source) -> bool:
    return set(source.facts) <= set(other.facts)


def _repeats(source: Source, other: Source) -> bool:
    terms = set(terms_of(_statement(source)))
    new = terms - set(terms_of(_statement(other)))
    has_new_number = any(char.isdigit() for term in new for char in term)
    adds_little = len(new) <= (1 - MIN_REPEATED_SHARE) * len(terms) and not has_new_number
    return adds_little or _is_covered(source, other)


def _write(inquiry: Inquiry, opening: str, chosen: dict[Source, datetime | None]) -> Draft:
    """Set out the chosen sources. `chosen` gives the time at which each ceased to hold, if any."""
    cited: list[Source] = []

    def say(source: Source) -> str:
        if source not in cited:
            cited.append(source)
        # After a table or a piece of code, a mark on the same line would become part of it.
        gap = "\n\n" if "\n" in source.text and source.model_id else " "
        return f"{_statement(source)}{gap}[{cited.index(source) + 1}]"

    current = [source for source, end in chosen.items() if not end]
    said = [say(source) for source in current]
    if len(said) > 1 and not current[0].model_id:
        said = ["\n".join(f"- {line}" for line in said)]
    elif said and not opening:
        said[0] = _hedge(current[0], inquiry.bank.skepticism) + said[0]
    for source, end in chosen.items():
        if end:
            said.append(f"Until {_day(end)}: {say(source)}")
        if source.is_challenged:
            said.append(f"A challenge is open against “{escape(source.title)}”, and waits for a curator.")
        lead = "Newer evidence says" if source.is_challenged else "Another source disagrees"
        said += [f"{lead}: {say(rival)}" for rival in source.rivals]
    marks: dict[str, str] = defaultdict(str)
    for number, source in enumerate(cited, 1):
        marks[_origin(source)] += f"[{number}]"
    origins = "  \n".join(f"{numbers} {origin}" for origin, numbers in marks.items())
    return Draft("\n\n".join(filter(None, [opening, *said])), cited, origins)


def _statement(source: Source) -> str:
    if source.memory is None:
        return source.text
    layout = Layout.of(source.memory)
    # "Status: accepted" says nothing without its headings.
    text = escape(layout.text if layout.kind in ("field", "item") and not layout.lead else layout.statement)
    return f"{text}." if text[-1:].isalnum() else text


def _hedge(source: Source, skepticism: int) -> str:
    memory = source.memory
    if memory is None or memory.proof_count > 1 or memory.authority == Authority.POLICY:
        return ""
    is_casual = memory.authority == Authority.CASUAL and skepticism > 1
    return CASUAL_HEDGE if is_casual else ONE_SOURCE_HEDGES.get(skepticism, "")


def _origin(source: Source) -> str:
    if source.model_id:
        return f"The mental model “{escape(source.title)}”"
    fact, others = source.facts[0], len({backing.source.part.document_id for backing in source.facts}) - 1
    part = fact.source.part
    given = part.context if GENERATED_ID.fullmatch(part.document.public_id) else part.document.public_id
    name = next(iter(Layout.of(fact).headings), given)
    when = _day(part.local_time) if part.local_time else ""
    origin = ", ".join(filter(None, [escape(first_tokens(name, 30)) or "Retained text", when]))
    return f"{origin}, and {others} more" if others else origin


def _day(time: datetime) -> str:
    return f"{time.day} {time:%B %Y}"
