"""The spans of time that charts ask for, and the buckets that they are cut into."""

from datetime import datetime, timedelta
from typing import Any, Literal

from django.db.models import Count, QuerySet
from django.db.models.functions import Trunc
from django.utils import timezone
from pydantic import BaseModel

from banks.input.fields import Input

Unit = Literal["minute", "hour", "day"]
PERIODS: dict[str, tuple[int, Unit]] = {
    "1h": (60, "minute"),
    "12h": (12, "hour"),
    "1d": (24, "hour"),
    "7d": (7, "day"),
    "30d": (30, "day"),
    "90d": (90, "day"),
}
FINER = {"minute": ("second",), "hour": ("second", "minute"), "day": ("second", "minute", "hour")}


class Period(Input):
    period: Literal["1h", "12h", "1d", "7d", "30d", "90d"] = "7d"

    @property
    def unit(self) -> Unit:
        return PERIODS[self.period][1]

    def times(self) -> list[datetime]:
        """Return when each bucket starts, in UTC. The last one holds the present."""
        last = timezone.now().replace(microsecond=0, **dict.fromkeys(FINER[self.unit], 0))  # type: ignore[arg-type]
        step = timedelta(**{f"{self.unit}s": 1})
        return [last - step * back for back in reversed(range(PERIODS[self.period][0]))]

    def series_fields(self, bank_id: str) -> dict[str, Any]:
        """Return the fields of a `Series`."""
        return {"bank_id": bank_id, "period": self.period, "trunc": self.unit, "start": self.times()[0]}

    def tally(self, rows: QuerySet, time_column: str, column: str) -> dict[datetime, dict[str, int]]:
        """Count the rows in each bucket of time, by their value in the column."""
        buckets: dict[datetime, dict[str, int]] = {time: {} for time in self.times()}
        timed = rows.filter(**{f"{time_column}__gte": min(buckets)}).annotate(
            bucket=Trunc(time_column, self.unit)
        )
        for time, value, count in timed.order_by().values_list("bucket", column).annotate(Count("pk")):
            if time in buckets:  # a memory may tell of the future
                buckets[time][value] = count
        return buckets


class Series(BaseModel):
    bank_id: str
    period: str
    trunc: Unit
    start: datetime
