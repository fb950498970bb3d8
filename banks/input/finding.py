"""Find rows by what a caller gave: an id, which may be any text, or optional filters."""

from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Model, Q, QuerySet

from banks.errors import NotFound, gone

Row = TypeVar("Row", bound=Model)


def where_given(**conditions: Any) -> Q:
    """Return a filter of the conditions that have a value."""
    return Q(**{lookup: value for lookup, value in conditions.items() if value})


def with_uuid(rows: QuerySet[Row], public_id: str | UUID) -> QuerySet[Row]:
    try:
        return rows.filter(public_id=UUID(str(public_id)))
    except ValueError:
        return rows.none()


def find_by_uuid(rows: QuerySet[Row], public_id: str | UUID, what: str) -> Row:
    if row := with_uuid(rows, public_id).first():
        return row
    raise NotFound(f"There is no {what} {str(public_id)!r} in this bank.", plain=gone(what))
