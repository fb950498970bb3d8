"""Plain SQL, for the paths on which building a query set takes longer than running it."""

from collections.abc import Iterable
from typing import Any

from django.db import connection
from django.db.models import QuerySet


def rows(statement: str, *values: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall()


def subquery(queryset: QuerySet) -> str:
    """All columns of a query set that needs no join, as text that can stand in many statements."""
    query = queryset.query
    condition, values = query.get_compiler(connection=connection).compile(query.where)
    bound = connection.ops.compose_sql(condition, values)  # type: ignore[attr-defined]
    return f"(SELECT * FROM {queryset.model._meta.db_table} WHERE {bound.replace('%', '%%')})"


def array_of(keys: Iterable[int]) -> str:
    return f"{{{','.join(map(str, keys))}}}"
