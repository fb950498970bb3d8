"""Choose the model for a call, admit the call, make it, and keep its record."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, TypeVar

from django.conf import settings
from django.db import IntegrityError, transaction
from django.utils import timezone

from banks.errors import NotFound, Postponed
from banks.llm import endpoints, limits, provider
from banks.llm.endpoints import Endpoint
from banks.llm.errors import ModelFailed, Outage, TimedOut, Unreachable
from banks.llm.provider import Reply, Request, estimate_tokens
from banks.models import Bank, ModelCall
from banks.operations import current_operation

Result = TypeVar("Result")
EXTRACTION = "retain"  # the purpose; a dry run has no operation, and must show what the real one would give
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

# Messages' contents pass through these before they leave this server. `memory` masks secrets so.
prompt_filters: list[Callable[[Bank, Any], Any]] = []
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


def call(bank: Bank, request: Request, read: Callable[[Reply], Result]) -> Result:
    """Send the request to its model, or to the fallback if that is down, and have the reply read."""
    request = replace(request, messages=_filtered(bank, request.messages))
    models = endpoints.configured()
    is_upkeep = current_operation.get() is not None or request.purpose == EXTRACTION
    first = (is_upkeep and models.get(endpoints.BACKGROUND)) or models[endpoints.MAIN]
    try:
        if fallback := models.get(endpoints.FALLBACK):
            try:
                return call_model(bank, first, request, read, tries=1)
            except (Outage, limits.Paused):
                return call_model(bank, fallback, request, read)
        return call_model(bank, first, request, read)
    except Unreachable as error:
        if error.retry_after:  # waiting as the provider asks is not a failed attempt
            raise Postponed(str(error), timezone.now() + timedelta(seconds=error.retry_after)) from error
        raise


def call_model(
    bank: Bank,
    endpoint: Endpoint,
    request: Request,
    read: Callable[[Reply], Result],
    *,
    tries: int = provider.MOST_TRIES,
    despite_pause: bool = False,
) -> Result:
    """Make one call to one model, within the limits, and record it."""
    endpoints.load_litellm()
    with limits.slot():
        if not despite_pause:
            limits.check_pause(endpoint.model)
        record = _open_record(bank, endpoint.model, request.purpose, estimate_tokens(request.messages))
        prompt_tokens, record.input_tokens = record.input_tokens, 0
        try:
            reply = provider.send(endpoint, request, tries)
            record.input_tokens = reply.input_tokens or prompt_tokens
            record.output_tokens = reply.output_tokens or estimate_tokens(reply.message)
            record.cost = reply.cost
            result = read(reply)
            record.status = SUCCESS
        except ModelFailed as error:
            record.status, record.error = error.cause, str(error)
            if isinstance(error, TimedOut):  # the provider may have done the work, and will charge for it
                record.input_tokens = prompt_tokens
            raise
        finally:
            _close_record(record)
    return result


def _filtered(bank: Bank, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    contents = [message.get("content") for message in messages]
    for prompt_filter in prompt_filters:
        contents = prompt_filter(bank, contents)
    return [
        message | {"content": content} if content else message
        for message, content in zip(messages, contents, strict=True)
    ]


def _open_record(bank: Bank, model: str, purpose: str, tokens: int) -> ModelCall:
    """Record a call as it starts, with its prompt's likely size, so that it counts against the cap."""
    try:
        with transaction.atomic():
            limits.check_budget(bank, tokens)
            return ModelCall.objects.create(
                bank=bank,
                operation=current_operation.get(),
                purpose=purpose,
                model=model,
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
