"""Answer a question from sources, with the engine that is configured."""

from banks.llm import choose_engine
from knowledge.reflect.engines.contract import Engine
from knowledge.reflect.engines.llm.answer import answer, broken_directives
from knowledge.reflect.engines.llm.notes import add_notes
from knowledge.reflect.engines.llm.searching import search_further
from knowledge.reflect.engines.llm.structure import fill_schema
from knowledge.reflect.engines.local.answer import answer as answer_locally

# Each is run once, so that an LLM that calls no tool still has sources.
EVERY_LAYER = ("search_mental_models", "search_opinions", "search_observations", "recall")


def current_engine() -> Engine:
    return choose_engine(
        local=Engine(
            "local", ("search_passages",), lambda inquiry, sources, _: answer_locally(inquiry, sources)
        ),
        llm=Engine("llm", EVERY_LAYER, answer, search_further, add_notes, fill_schema, broken_directives),
    )
