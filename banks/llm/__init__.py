"""The one way to an LLM. Every call is limited, retried and recorded here."""

from banks.llm.asking import ToolCall, Turn, ask, at_most, converse
from banks.llm.errors import BadReply, CutOff, ModelFailed, TooLong
from banks.llm.gateway import Usage, choose_engine, in_parallel, is_configured, metering

__all__ = [
    "BadReply",
    "CutOff",
    "ModelFailed",
    "TooLong",
    "ToolCall",
    "Turn",
    "Usage",
    "ask",
    "at_most",
    "choose_engine",
    "converse",
    "in_parallel",
    "is_configured",
    "metering",
]
