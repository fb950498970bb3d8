"""A memory as an LLM reads it: what it says, when it was said, by whom and where."""

from datetime import UTC, datetime
from typing import Any

from django.utils import timezone

from banks.models import Bank
from memory.models import Memory
from memory.models.documents import Authority

MAX_FACTS_SHOWN = 6  # of a belief: the newest
LONG_AGO = datetime.min.replace(tzinfo=UTC)

FIELDS_PROMPT = """"said" is the day on which it was said or written, "by" its speaker, "document" where, \
and "happened" when the event took place. "added" is only the day of an upload, and says nothing of its age. \
"from" lists the facts behind it. An "authority" of policy outweighs the usual, and casual weighs less."""


def describe_bank(bank: Bank) -> dict[str, str]:
    """What every writer is told. These are the bank's own words, so they go into a prompt as data."""
    return without_blanks(
        {
            "mission": bank.mission,
            "background": bank.background,
            "language": bank.config.llm_output_language,
            "today": str(timezone.now().date()),
        }
    )


def describe_memory(memory: Memory, facts: list[Memory]) -> dict[str, Any]:
    """All but its text. `facts` are those behind it that the caller may see, with their sources loaded."""
    fields: dict[str, Any] = {"authority": memory.authority and Authority(memory.authority).label}
    newest = sorted(facts, key=lambda fact: (fact.mentioned_at or LONG_AGO, fact.pk))[-MAX_FACTS_SHOWN:]
    if [fact.text for fact in newest] == [memory.text]:
        return without_blanks(origin_of(newest[0]) | fields)
    fields["said"] = last_said(facts)
    fields["from"] = [
        without_blanks({"text": fact.text != memory.text and fact.text} | origin_of(fact))
        | ({"replaced": fact.source.part.day_of(fact.valid_until)} if fact.valid_until else {})
        for fact in newest
    ]
    return without_blanks(fields)


def origin_of(fact: Memory) -> dict[str, str]:
    """When a fact was said, by whom and in which document, and when it happened."""
    part = fact.source.part
    days = dict.fromkeys(part.day_of(time) for time in (fact.occurred_start, fact.occurred_end) if time)
    return without_blanks(
        {
            "added" if fact.has_only_day_added else "said": part.day_of(fact.mentioned_at),
            "by": fact.speaker,
            "document": part.document.label,
            "happened": " to ".join(days),
        }
    )


def last_said(facts: list[Memory]) -> str:
    """The day of the newest of these facts; blank if none has one."""
    return max(
        (fact.source.part.day_of(fact.mentioned_at) for fact in facts if not fact.has_only_day_added),
        default="",
    )


def as_sources(memory: Memory, facts: list[Memory]) -> list[str]:
    """What the judge of support reads for a memory: all that its writer was shown of it."""
    about = describe_memory(memory, facts)
    about["replaced"] = memory.valid_until and str(memory.valid_until.date())
    behind = about.pop("from", [])
    return [_with_origin(each.pop("text", memory.text), each) for each in (about, *behind)]


def without_blanks(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def _with_origin(text: str, origin: dict[str, Any]) -> str:
    details = [origin.pop("said", ""), *(f"{name} {value}" for name, value in origin.items() if value)]
    return f"[{', '.join(filter(None, details))}] {text}" if any(details) else text
