"""Test the connection to the LLM."""

from contextlib import suppress

from django.utils import timezone

from banks.llm import gateway
from banks.llm.errors import OUTAGES, BadReply, CutOff, ModelFailed, Unreachable
from banks.models import Bank, ModelCall, Operation

PROBE = {"messages": [{"role": "user", "content": "Reply with the word OK."}], "max_tokens": 16}
CONNECTED, NOT_CONFIGURED = "connected", "not_configured"


def probe(bank: Bank) -> tuple[str, ModelCall | None]:
    """One small call, made even during a pause. If it is answered, the pause is over."""
    if not gateway.is_configured():
        return NOT_CONFIGURED, None
    with gateway.metering() as usage, suppress(ModelFailed):
        gateway.call(bank, "health", PROBE, lambda message: None, despite_outage=True)
    if not usage.calls:
        return Unreachable.cause, None
    [call] = usage.calls
    if call.status not in (gateway.SUCCESS, CutOff.cause, BadReply.cause):
        return (call.status if call.status in OUTAGES else Unreachable.cause), call
    held_up = Operation.objects.filter(bank=bank, status=Operation.Status.PENDING).exclude(error="")
    held_up.update(due_at=timezone.now())
    return CONNECTED, call
