"""How a call can fail. No message repeats the provider's words, which may hold a key or a user's text."""

from banks.errors import Unavailable


class ModelFailed(Unavailable):
    cause = "refused"  # what the call's record says


class Outage(ModelFailed):
    """The model would fail whatever it were asked. Three in a row pause it, and the fallback stands in."""


class Unreachable(Outage):
    cause = "unreachable"

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # the seconds that the provider asks us to wait


class TimedOut(Outage):
    cause = "timeout"


class Denied(Outage):
    cause = "auth_failed"


class Misconfigured(Outage):
    cause = "misconfigured"


class Rejected(ModelFailed):
    """The provider does not take this request. It may take one without tools, or with a plainer schema."""


class BadReply(ModelFailed):
    """The reply was not what was asked for, even after a request to repair it."""

    status = 502
    cause = "bad_reply"


class Declined(ModelFailed):
    """A content filter, a refusal or a recitation stop. The same input would be declined again."""

    status = 502
    cause = "declined"

    def __init__(self) -> None:
        super().__init__("The LLM, or its provider's content filter, declined this text.")


class CutOff(ModelFailed):
    """The reply ended at the model's output limit. Less input may help."""

    status = 502
    cause = "cut_off"


class TooLong(ModelFailed):
    """The prompt does not fit the model's context window."""

    status = 502
    cause = "too_long"


OUTAGES = tuple(kind.cause for kind in Outage.__subclasses__())
