"""Reflect: answer a question from mental models, then observations, then facts."""

from dataclasses import dataclass, field, replace
from typing import Any

from banks import llm
from banks.access.actors import current_actor
from banks.banks import latest_change
from banks.errors import Refusal
from banks.models import Bank, Directive
from knowledge import opinions
from knowledge.models import MentalModel
from knowledge.reflect.canonical import canonical_answer
from knowledge.reflect.engines.contract import Draft, Inquiry, Source
from knowledge.reflect.engines.llm import answer as reasoner
from knowledge.reflect.engines.llm.structure import structure
from knowledge.reflect.engines.local import answer as local
from knowledge.reflect.request import ReflectRequest
from knowledge.reflect.research import THE_ANSWER, Research
from knowledge.reflect.tools import DEFINITIONS, Tools, ToolUse
from memory.models import Memory

__all__ = ["ReflectRequest", "Reflection", "reflect"]


@dataclass
class Reflection:
    """An answer, what it rests on, and how it was reached."""

    draft: Draft
    engine: str = "local"
    directives: list[Directive] = field(default_factory=list)  # those that were applied
    canonical: MentalModel | None = None
    opinions: list[Memory] = field(default_factory=list)  # formed, updated or drawn on
    structured: dict[str, Any] | None = None
    structure_error: str | None = None
    trace: list[ToolUse] = field(default_factory=list)
    usage: llm.Usage = field(default_factory=llm.Usage)


def reflect(bank: Bank, request: ReflectRequest) -> Reflection:
    inquiry = Inquiry(
        bank, request.query, request.context or "", request.directives(bank), request.max_tokens
    )
    research = Research(request.scope(bank), request)
    tools = Tools(research)
    if standing := canonical_answer(research.nearest(request.query), request, inquiry.directives):
        draft = Draft(standing.text, [research.part_of(standing, standing.blocks, THE_ANSWER)])
        engine = "llm" if llm.is_configured() else "local"
        return Reflection(draft, engine, inquiry.directives, canonical=standing.model)
    with llm.metering() as usage:
        reflection = _reason(inquiry, tools) if llm.is_configured() else _select(inquiry, tools)
        if request.response_schema:
            _structure(reflection, inquiry, request.response_schema)
    return replace(reflection, trace=tools.trace, usage=usage)


def _select(inquiry: Inquiry, tools: Tools) -> Reflection:
    tools.search_every_layer(inquiry.question)
    return Reflection(local.answer(inquiry, tools.research.sources))


def _reason(inquiry: Inquiry, tools: Tools) -> Reflection:
    research = tools.research
    seen = latest_change(inquiry.bank)  # read first: what arrives while we reason is weighed afterwards
    tools.search_every_layer(inquiry.question)
    reasoner.investigate(inquiry, research.sources, DEFINITIONS, tools.use, research.depth.turns)
    if not (research.sources or inquiry.context):
        return Reflection(Draft(local.UNKNOWN), "llm")
    draft = reasoner.answer(inquiry, research.sources)
    reached = None
    if draft.judgement and current_actor().may_write:
        tags = sorted({*research.request.tags, *current_actor().tags})
        reached = opinions.hold(
            opinions.Occasion(research.scope, tags, inquiry.question, seen), draft.judgement
        )
    drawn_on = [each.memory for each in draft.cited if each.kind == "opinion" and each.memory != reached]
    if not draft.refused_under:
        draft = _with_notes(draft, research.sources, reached)
    return Reflection(draft, "llm", inquiry.directives, opinions=list(filter(None, [reached, *drawn_on])))


def _with_notes(draft: Draft, sources: list[Source], reached: Memory | None) -> Draft:
    """Notes that a reader needs, whatever the model wrote. They skip the directives, so none quotes."""
    cited, notes = list(draft.cited), []

    def mark(source: Source) -> str:
        if source not in cited:
            cited.append(source)
        return f" [{cited.index(source) + 1}]"

    used = {fact for each in cited for fact in each.facts}
    for source in (each for each in sources if each.is_challenged):
        is_in_play = any(fact in used for rival in source.rivals for fact in rival.facts)
        if source in cited or source.fit >= local.ANSWERS or is_in_play:
            challenged, evidence = mark(source), "".join(map(mark, source.rivals))
            notes.append(
                f"A challenge is open: newer evidence{evidence} disputes the curated text{challenged}."
            )
    for source in draft.cited:
        if source.kind == "opinion" and source.memory and source.memory != reached:
            notes.append(f"Confidence in the earlier opinion{mark(source)}: {source.memory.confidence:.0%}.")
    if reached:
        notes.append(f"Confidence in this judgement: {reached.confidence:.0%}.")
    return replace(draft, text="\n\n".join([draft.text, *notes]), cited=cited)


def _structure(reflection: Reflection, inquiry: Inquiry, schema: dict[str, Any]) -> None:
    """A failure here does not cost the caller the answer."""
    if not llm.is_configured():
        reflection.structure_error = "Structured output needs an LLM. Set HINDSIGHT_LLM_MODEL."
    elif reflection.draft.refused_under or not (reflection.draft.cited or inquiry.context):
        reflection.structure_error = "There is no grounded answer to put into the schema."
    else:
        try:
            reflection.structured = structure(inquiry.bank, inquiry.question, reflection.draft.text, schema)
        except Refusal as refusal:
            reflection.structure_error = str(refusal)
