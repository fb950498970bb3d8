"""The one way to an LLM. Every call is limited, retried and recorded here."""

from banks.llm.asking import ToolCall, Turn, ask, at_most, converse
from banks.llm.errors import BadReply, CutOff, Declined, ModelFailed, Rejected, TooLong
from banks.llm.gateway import Usage, choose_engine, is_configured, metering
from banks.llm.limits import keeping_a_place
from banks.llm.parallel import calls_at_once, in_parallel

__all__ = [
    "BadReply",
    "CutOff",
    "Declined",
    "ModelFailed",
    "Rejected",
    "TooLong",
    "ToolCall",
    "Turn",
    "Usage",
    "ask",
    "at_most",
    "calls_at_once",
    "choose_engine",
    "converse",
    "in_parallel",
    "is_configured",
    "keeping_a_place",
    "metering",
]
