"""How a call can fail. No message repeats the provider's words, which may hold a key or a user's text."""

from banks.errors import Unavailable


class ModelFailed(Unavailable):
    cause = "refused"  # what the call's record says


class Unreachable(ModelFailed):
    cause = "unreachable"


class TimedOut(ModelFailed):
    cause = "timeout"


class Denied(ModelFailed):
    cause = "auth_failed"


class BadReply(ModelFailed):
    """The reply was not what was asked for, even after a request to repair it."""

    status = 502
    cause = "bad_reply"


class Declined(ModelFailed):
    """A content filter, a refusal or a recitation stop. The same input would be declined again."""

    status = 502
    cause = "declined"


class CutOff(ModelFailed):
    """The reply ended at the model's output limit. Less input may help."""

    status = 502
    cause = "cut_off"


class TooLong(ModelFailed):
    """The prompt does not fit the model's context window."""

    status = 502
    cause = "too_long"


OUTAGES = (Unreachable.cause, TimedOut.cause, Denied.cause)
