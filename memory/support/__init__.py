"""The one judge of whether sources support what an LLM wrote, and the record of what was refused."""

from collections.abc import Sequence

from banks.models import Bank
from memory.support import asking, screening
from memory.support.claims import Claim, Verdict
from memory.support.refusals import Refused, Task, record_refusal

__all__ = ["Claim", "Refused", "Task", "Verdict", "judge", "record_refusal"]


def judge(bank: Bank, claims: Sequence[Claim], *, is_last_try: bool = False) -> list[Verdict]:
    """A verdict for each claim. Our own model settles what it is sure of, and the LLM the rest, in one call.

    On a text's last try only the LLM may refuse it, since our model would repeat its own mistake.
    This is slow, so call it before taking the write lock. Raises `ModelFailed` if the LLM cannot be used.
    """
    settled = screening.screen(claims)
    if is_last_try:
        settled = [verdict if verdict and verdict.is_supported else None for verdict in settled]
    left = [claim for claim, verdict in zip(claims, settled, strict=True) if verdict is None]
    asked = iter(asking.ask_llm(bank, left))
    return [verdict or next(asked) for verdict in settled]
