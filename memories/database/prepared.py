"""Queries that the ORM builds once, for those that follow every write. It takes longer than the database."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any, NamedTuple

from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.db.models import QuerySet

Argument = int | str | datetime


class Compiled(NamedTuple):
    sql: str
    parameters: Sequence[Any]
    # Turns a cursor's rows into those that the query would give.
    convert: Callable[[Iterable[Any]], Iterable[Any]]


def preparing_cursor() -> AbstractContextManager[CursorWrapper]:
    """For a statement that is run again and again. SQLite keeps every statement prepared by itself."""
    cursor: AbstractContextManager[CursorWrapper] = getattr(
        connection, "preparing_cursor", connection.cursor
    )()
    return cursor


def compiled(query: QuerySet[Any, Any]) -> Compiled:
    """A `values_list` query, for running on a cursor."""
    compiler: Any = query.query.get_compiler("default")
    sql, parameters = compiler.as_sql()
    converters = compiler.get_converters([column for column, *_ in compiler.select])
    return Compiled(sql, parameters, partial(compiler.apply_converters, converters=converters))


def prepared(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., list[Any]]:
    """Turns a function that makes a `values_list` query into one that returns its rows.

    The function is called once, with stand-ins, and each call's arguments then take their places among the
    SQL's parameters. So it may use its arguments only as values in filters, and may not read the clock.
    """

    @cache
    def compile_for(kinds: tuple[type, ...]) -> tuple[Compiled, list[int | None]]:
        stand_ins = [_stand_in(kind, position) for position, kind in enumerate(kinds)]
        query = compiled(build(*stand_ins))
        adapted = [_adapted(each) for each in stand_ins]
        return query, [adapted.index(each) if each in adapted else None for each in query.parameters]

    def rows(*arguments: Argument) -> list[Any]:
        (sql, parameters, convert), positions = compile_for(tuple(map(type, arguments)))
        given = [
            fixed if position is None else _adapted(arguments[position])
            for fixed, position in zip(parameters, positions, strict=True)
        ]
        with connection.cursor() as cursor:
            cursor.execute(sql, given)
            return list(convert(cursor.fetchall()))

    return rows


def _stand_in(kind: type, position: int) -> Argument:
    """A value that no query has by itself."""
    if issubclass(kind, datetime):
        return datetime(1901, 1, 1, microsecond=position, tzinfo=UTC)
    return f"stand-in {position}" if issubclass(kind, str) else position - 2**30


def _adapted(value: Argument) -> Any:
    return connection.ops.adapt_datetimefield_value(value) if isinstance(value, datetime) else value
