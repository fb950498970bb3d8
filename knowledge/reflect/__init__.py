"""Reflect: answer a question from mental models, then observations, then facts."""

from dataclasses import dataclass, field, replace
from typing import Any

from banks import llm
from banks.access.actors import current_actor
from banks.errors import Refusal
from banks.lock import latest_change
from banks.models import Bank
from knowledge import opinions
from knowledge.models import MentalModel
from knowledge.reflect.canonical import canonical_answer
from knowledge.reflect.engines import current_engine
from knowledge.reflect.engines.contract import CANONICAL_FIT, Draft, Engine, Findings, Inquiry, OnStep
from knowledge.reflect.request import ReflectRequest
from knowledge.reflect.research import Research
from knowledge.reflect.tools import TOOL_DEFINITIONS, Tools, ToolUse
from memory.models import Memory

__all__ = ["ReflectRequest", "Reflection", "reflect"]


@dataclass
class Reflection:
    """An answer, what it rests on, and how it was reached."""

    draft: Draft
    engine: str
    canonical: MentalModel | None = None
    opinions: list[Memory] = field(default_factory=list)  # formed, updated or drawn on
    structured: dict[str, Any] | None = None
    structure_error: str | None = None
    trace: list[ToolUse] = field(default_factory=list)
    usage: llm.Usage = field(default_factory=llm.Usage)


def reflect(bank: Bank, request: ReflectRequest, on_step: OnStep = lambda _: None) -> Reflection:
    """Give the canonical answer if there is one; otherwise search, and have the engine answer."""
    engine, directives = current_engine(), request.directives(bank)
    research = Research(request.scope(bank), request)
    if match := canonical_answer(research.nearest(request.query), request, directives):
        source = research.source_for_blocks(match, match.blocks, CANONICAL_FIT)
        return Reflection(Draft(match.text, [source], directives=directives), engine.name, match.model)
    inquiry = Inquiry(
        bank,
        request.query,
        request.context or "",
        directives,
        request.max_tokens,
        research.limits.source_tokens,
        on_step,
    )
    tools = Tools(research, on_step)
    with llm.keeping_a_place(), llm.metering() as usage:
        reflection = _search_and_answer(engine, inquiry, tools)
        if request.response_schema:
            try:
                if not engine.fill_schema:
                    raise Refusal("Structured output needs an LLM. Set HINDSIGHT_LLM_MODEL.")
                reflection.structured = engine.fill_schema(inquiry, reflection.draft, request.response_schema)
            except Refusal as refusal:  # which does not cost the caller the answer
                reflection.structure_error = str(refusal)
    return replace(reflection, trace=tools.trace, usage=usage)


def _search_and_answer(engine: Engine, inquiry: Inquiry, tools: Tools) -> Reflection:
    """Search, answer, and store the answer's judgement as an opinion if it has one."""
    research = tools.research
    seen = latest_change(inquiry.bank)  # read first: what arrives while we reason is weighed afterwards
    for name in engine.first_searches:
        tools.use(name, {"query": inquiry.question}, 0)
    findings = Findings()
    if engine.search_further:
        findings = engine.search_further(
            inquiry, research.sources, TOOL_DEFINITIONS, tools.use, research.limits.tool_turns
        )
    draft, new_opinion = engine.answer(inquiry, research.sources, findings), None
    if draft.judgement and current_actor().may_write:
        tags = sorted({*research.request.tags, *current_actor().tags})
        inquiry.on_step("Weighing the judgement")
        context = opinions.ReflectContext(research.scope, tags, inquiry.question, seen)
        new_opinion = opinions.store_judgement(context, draft.judgement)
    cited_opinions = [
        source.memory for source in draft.cited if source.kind == "opinion" and source.memory != new_opinion
    ]
    if engine.add_notes:
        draft = engine.add_notes(draft, research.sources, new_opinion)
    return Reflection(draft, engine.name, opinions=list(filter(None, [new_opinion, *cited_opinions])))
