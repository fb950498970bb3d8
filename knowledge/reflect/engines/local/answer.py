"""Answer in the sources' own words: the passage or the statements that answer, newest first."""

import re
from collections import defaultdict

from knowledge.passages import quoting
from knowledge.reflect.engines.contract import UNKNOWN, Draft, Inquiry, Source
from knowledge.reflect.engines.local.choosing import Choice, choose, day_of
from knowledge.reflect.engines.local.questions import Question
from memory.inference.tokens import count_tokens, first_tokens
from memory.models.documents import GENERATED_ID, Authority
from memory.text.additions import with_additions_marked
from memory.text.layout import Layout
from memory.text.rendering import escape
from memory.text.times import spoken_day

REVERSED = "I don't know for sure. This bank has it only the other way round:"
NEAREST = "The nearest section is"
NO_DIRECTIVES = "This bank's directives were not applied, because that takes an LLM."

# How an answer with one ordinary source opens, by the bank's skepticism.
ONE_SOURCE_HEDGES = {4: "One source says:", 5: "Only one source says this, and nothing confirms it:"}
CASUAL_HEDGE = "Said only in passing:"
CODE_OR_LINK = re.compile(
    r"```.*?```|`[^`\n]*`|(?<![\\\]])\[(?P<label>[^\W\d][^\[\]\n]{0,200})\]\((?P<address>[^\s()]+)\)(?![\[(:])",
    re.DOTALL,
)


def answer(inquiry: Inquiry, sources: list[Source]) -> Draft:
    """Choose the sources that answer, and set them out within the token budget."""
    choice = choose(Question.read(inquiry.question), sources)
    draft = _write(inquiry, choice)
    while len(choice.sources) > 1 and count_tokens(draft.text) > inquiry.max_tokens:
        choice.sources.pop()
        draft = _write(inquiry, choice)
    text = first_tokens(draft.text, inquiry.max_tokens)
    body, source_list = text[: len(draft.body)], text[len(draft.body) :].lstrip()
    return Draft(body, draft.cited, source_list, [NO_DIRECTIVES] if inquiry.directives else [])


def _write(inquiry: Inquiry, choice: Choice) -> Draft:
    chosen, cited = choice.sources, list[Source]()

    def mark(source: Source) -> str:
        if source not in cited:
            cited.append(source)
        return f"[{cited.index(source) + 1}]"

    def say(source: Source, label: str = "") -> str:
        # After a table, a list or a piece of code, a mark on the same line would become part of it.
        gap = "\n\n" if "\n" in source.text and not source.memory else " "
        opening = label and label + (" " if source.headings else gap)
        return f"{opening}{_words(source)}{gap}{mark(source)}"

    said = [REVERSED] if choice.is_reversed else [] if chosen else [UNKNOWN]
    if nearest := choice.nearest:
        said.append(f"{NEAREST} {_heading(nearest)}. {mark(nearest)}")
    is_dated = len(set(map(day_of, chosen))) > 1 or any(s.successors or s.replaced_at for s in chosen)
    for source in chosen:
        if source in cited:
            continue
        hedge = _hedge(source, inquiry.bank.skepticism) if len(chosen) == 1 and not said else ""
        said.append(say(source, _dating(source, chosen) if is_dated else hedge))
        if source.is_challenged:
            said.append(f"A challenge is open against “{escape(source.title)}”, and waits for a curator.")
        lead = "Newer evidence says" if source.is_challenged else "Another source disagrees"
        for rival in (rival for rival in source.rivals if rival not in cited):
            day = day_of(rival)
            said.append(say(rival, f"{lead} ({spoken_day(day)}):" if day else f"{lead}:"))
    for title in dict.fromkeys(source.title for source in chosen if source.is_stale and source.model_id):
        said.append(f"“{escape(title)}” waits for a refresh, and may be out of date.")
    marks: dict[str, str] = defaultdict(str)
    for number, source in enumerate(cited, 1):
        marks[_origin(source)] += f"[{number}]"
    origins = "  \n".join(f"{numbers} {origin}" for origin, numbers in marks.items())
    return Draft(_with_addresses_last("\n\n".join(said)), cited, origins)


def _with_addresses_last(markdown: str) -> str:
    """Make links into references, so that addresses do not break up the sentences of the plain text."""
    addresses: dict[str, tuple[str, str]] = {}

    def refer(link: re.Match[str]) -> str:
        label, address = link["label"], link["address"]
        is_free = label and addresses.setdefault(label.casefold(), (label, address))[1] == address
        return f"[{label}]" if is_free else link[0]

    text = CODE_OR_LINK.sub(refer, markdown)
    return (
        f"{text}\n\n" + "\n".join(f"[{label}]: {to}" for label, to in addresses.values())
        if addresses
        else text
    )


def _words(source: Source) -> str:
    if source.memory is None:
        return f"{_heading(source)}\n\n{source.text}" if source.headings else source.text
    layout = Layout.of(source.memory)
    # "Status: accepted" says nothing without its headings.
    text = layout.text if layout.kind in ("field", "item") and not layout.lead else layout.statement
    text = escape(with_additions_marked(text, " ".join(fact.quote for fact in source.facts)))
    return f"{text}." if text[-1:].isalnum() else text


def _heading(source: Source) -> str:
    return f"**{escape(' › '.join(source.headings))}**"


def _dating(source: Source, chosen: list[Source]) -> str:
    """When it was said, and whether it still holds."""
    day = day_of(source)
    when = spoken_day(day) if day else "Undated"
    if day and source.facts[0].has_only_day_added:
        when = f"Added {when}"
    if source.replaced_at:
        return f"{when}, until {spoken_day(source.replaced_at)}:"
    return f"{when}, and may have changed since:" if source.successors else f"{when}:"


def _hedge(source: Source, skepticism: int) -> str:
    memory = source.memory or (None if source.model_id else source.facts[0])
    if memory is None or memory.proof_count > 1 or memory.authority == Authority.POLICY:
        return ""
    is_casual = memory.authority == Authority.CASUAL and skepticism > 1
    return CASUAL_HEDGE if is_casual else ONE_SOURCE_HEDGES.get(skepticism, "")


def _origin(source: Source) -> str:
    if source.model_id:
        return f"“{escape(source.title)}”"
    fact, others = source.facts[0], len({backing.source.part.document_id for backing in source.facts}) - 1
    part = fact.source.part
    given = part.context if GENERATED_ID.fullmatch(part.document.public_id) else part.document.public_id
    name = next(iter(Layout.of(fact).headings), given)
    origin = ", ".join(
        filter(None, [escape(first_tokens(name, 30)) or "Retained text", quoting.day_of(fact)])
    )
    return f"{origin}, and {others} more" if others else origin
