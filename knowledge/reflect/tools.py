"""The searches as tools: what a model may call, and the trace of what was called."""

import time
from collections.abc import Callable
from textwrap import shorten
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from knowledge.reflect.engines.contract import OnStep, Source, describe
from knowledge.reflect.research import Research
from knowledge.reflect.shortlist import shortlist
from memory.recall.request import QueryText


class Search(BaseModel):
    query: QueryText


class Expand(BaseModel):
    id: int = Field(description="Of a source.")


class ToolUse(BaseModel):
    tool: str
    input: dict[str, Any]
    output: dict[str, Any] | None
    duration_ms: int
    iteration: int


def _expand(research: Research, id: int) -> list[Source]:
    return [
        passage for source in research.sources if source.number == id for passage in research.passage(source)
    ]


# In the order of the layers.
TOOLS: dict[str, tuple[str, type[BaseModel], Callable[..., list[Source]]]] = {
    "search_mental_models": (
        "Search the wiki's pages and other standing answers.",
        Search,
        Research.mental_models,
    ),
    "search_opinions": ("Search earlier judgements.", Search, Research.opinions),
    "search_observations": ("Search consolidated beliefs and patterns.", Search, Research.observations),
    "recall": ("Search single facts, with their dates and speakers.", Search, Research.facts),
    "expand": ("Open the original passage behind a source.", Expand, _expand),
}
TOOL_DEFINITIONS = [
    {
        "type": "function",
        "function": {"name": name, "description": about, "parameters": schema.model_json_schema()},
    }
    for name, (about, schema, _) in TOOLS.items()
]
# The local engine's one search. An LLM is not offered it.
ALL_TOOLS = TOOLS | {"search_passages": ("Search every layer.", Search, shortlist)}
STEPS = {
    "search_mental_models": "Searching pages",
    "search_opinions": "Searching opinions",
    "search_observations": "Searching observations",
    "recall": "Searching facts",
    "expand": "Opening a source",
    "search_passages": "Searching",
}


class Tools:
    """Runs the searches by name, and keeps the trace."""

    def __init__(self, research: Research, on_step: OnStep) -> None:
        self.research, self.on_step = research, on_step
        self.trace: list[ToolUse] = []

    def use(self, name: str, arguments: dict[str, Any], turn: int) -> dict[str, Any]:
        """Run a tool and trace the call."""
        started = time.perf_counter()
        output = self._run(name, arguments, turn)
        milliseconds = round(1000 * (time.perf_counter() - started))
        self.trace.append(
            ToolUse(tool=name, input=arguments, output=output, duration_ms=milliseconds, iteration=turn)
        )
        return output

    def _run(self, name: str, arguments: dict[str, Any], turn: int) -> dict[str, Any]:
        if name not in (TOOLS if turn else ALL_TOOLS):
            return {"error": f"There is no such tool. Use one of: {', '.join(TOOLS)}."}
        _, schema, search = ALL_TOOLS[name]
        try:
            given = schema.model_validate(arguments)
        except ValidationError:
            return {"error": f"This tool takes: {', '.join(schema.model_fields)}."}
        self.on_step(
            STEPS[name]
            + (f" for “{shorten(given.query, 100)}”" if turn and isinstance(given, Search) else "")
        )
        known_count = len(self.research.sources)
        found = search(self.research, **dict(given))
        return {
            "sources": [describe(source) for source in found if source.number > known_count],
            "already_shown": [source.number for source in found if source.number <= known_count],
        }
