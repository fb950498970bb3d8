"""Find a row by an id that a caller gave, which may be any text."""

from typing import TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet

from banks.errors import NotFound

Row = TypeVar("Row", bound=Model)


def with_uuid(rows: QuerySet[Row], public_id: str | UUID) -> QuerySet[Row]:
    try:
        return rows.filter(public_id=UUID(str(public_id)))
    except ValueError:
        return rows.none()


def find_by_uuid(rows: QuerySet[Row], public_id: str | UUID, what: str) -> Row:
    if row := with_uuid(rows, public_id).first():
        return row
    raise NotFound(f"There is no {what} {str(public_id)!r} in this bank.")
