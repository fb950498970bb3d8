"""Admit a call, make it, and keep its record."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from banks.errors import NotFound
from banks.llm import limits, provider
from banks.llm.errors import CutOff, Declined, ModelFailed, TimedOut
from banks.models import Bank, ModelCall
from banks.operations import current_operation

Result = TypeVar("Result")
BYTES_A_TOKEN = 4
RUNNING, SUCCESS = "running", "success"


@dataclass
class Usage:
    calls: list[ModelCall] = field(default_factory=list)

    @property
    def input_tokens(self) -> int:
        return sum(call.input_tokens for call in self.calls)

    @property
    def output_tokens(self) -> int:
        return sum(call.output_tokens for call in self.calls)

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens


Local = TypeVar("Local")
WithLlm = TypeVar("WithLlm")

_meters: ContextVar[tuple[Usage, ...]] = ContextVar("meters", default=())


def is_configured() -> bool:
    return bool(settings.LLM_MODEL)


def choose_engine(*, local: Local, llm: WithLlm) -> Local | WithLlm:
    """Pick a task's implementation. Each `engines` package calls this, and nothing else chooses."""
    return llm if is_configured() else local


@contextmanager
def metering() -> Iterator[Usage]:
    """Collect the calls that are made inside the block."""
    usage = Usage()
    token = _meters.set((*_meters.get(), usage))
    try:
        yield usage
    finally:
        _meters.reset(token)


def call(
    bank: Bank,
    purpose: str,
    request: dict[str, Any],
    read: Callable[[dict[str, Any]], Result],
    *,
    despite_outage: bool = False,
) -> Result:
    """Send the request, and return what `read` makes of the model's message."""
    provider.load_litellm()
    with limits.slot():
        if not despite_outage:
            limits.check_outage()
        record = _open_record(bank, purpose, _estimate(request["messages"]))
        prompt_tokens, record.input_tokens = record.input_tokens, 0
        try:
            reply = provider.send(purpose, request)
            record.input_tokens = reply.input_tokens or prompt_tokens
            record.output_tokens = reply.output_tokens or _estimate(reply.message)
            record.cost = reply.cost
            if reply.is_declined:
                raise Declined(provider.DECLINED)
            if reply.is_cut_off:
                raise CutOff("The LLM's reply was cut off at its output limit.")
            result = read(reply.message)
            record.status = SUCCESS
        except ModelFailed as error:
            record.status, record.error = error.cause, str(error)
            if isinstance(error, TimedOut):  # the provider may have done the work, and will charge for it
                record.input_tokens = prompt_tokens
            raise
        finally:
            _close_record(record)
    return result


def _estimate(content: Any) -> int:
    """Guess a number of tokens from the size in bytes."""
    return len(json.dumps(content, ensure_ascii=False).encode(errors="replace")) // BYTES_A_TOKEN


def _open_record(bank: Bank, purpose: str, tokens: int) -> ModelCall:
    """Record a call as it starts, with its prompt's likely size, so that it counts against the cap."""
    try:
        with transaction.atomic():
            limits.check_budget(bank, tokens)
            return ModelCall.objects.create(
                bank=bank,
                operation=current_operation.get(),
                purpose=purpose,
                model=settings.LLM_MODEL,
                status=RUNNING,
                input_tokens=tokens,
            )
    except IntegrityError:
        raise NotFound("The bank or the operation has been deleted.") from None


def _close_record(record: ModelCall) -> None:
    record.ended_at = timezone.now()
    changed = ("status", "error", "input_tokens", "output_tokens", "cost", "ended_at")
    # Not `save`: the bank may have been deleted during the call.
    ModelCall.objects.filter(pk=record.pk).update(**{name: getattr(record, name) for name in changed})
    for usage in _meters.get():
        usage.calls.append(record)
