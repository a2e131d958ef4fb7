"""Fetching rows by exact values, for the few queries that every recall or write makes.

The ORM takes several times as long to build such a query, and to turn its rows into instances, as the
database takes to answer it. Here it builds each one once.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import chain
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models.base import ModelState
from django.db.models.functions import Cast

from memories.database.fields import UNPARSED, ParsedOnUse
from memories.database.prepared import preparing_cursor

LONG_JSON = 2_000  # characters

Row = TypeVar("Row", bound=models.Model)
Among = Mapping[str, Sequence[str | int]]


def fetch(
    model: type[Row], /, *related: str, defer: str = "", lock: bool = False, **among: Sequence[str | int]
) -> list[Row]:
    """As `model.objects.select_related(*related).defer(defer).filter(field__in=values, …)`, in no order.

    The fields are of the model's own table, none is given no values, and the relations cannot be null.
    Rows that point at the same related row share one instance of it. `lock` is as
    `select_for_update(no_key=True)`.
    """
    ending = "FOR NO KEY UPDATE" if lock and connection.vendor == "postgresql" else ""
    select, own, others = _select(model, related, defer)
    with preparing_cursor() as cursor:
        rows = _rows(cursor, select, model, among, ending)
    instances = [own.read(row) for row in rows]
    for relation, columns in others.items():
        known: dict[int, models.Model] = {}
        for instance, row in zip(instances, rows, strict=True):
            if (pk := getattr(instance, relation.attname)) not in known:
                known[pk] = columns.read(row)
            relation.set_cached_value(instance, known[pk])
    return instances


def exists(model: type[models.Model], **among: Sequence[str | int]) -> bool:
    """Whether `fetch` would find any row."""
    # Not prepared: a plan for any values would scan the table, expecting to reach the limit soon.
    with connection.cursor() as cursor:
        return bool(_rows(cursor, f'SELECT 1 FROM "{model._meta.db_table}"', model, among, "LIMIT 1"))


class _Columns(Generic[Row]):
    """One model's part of a result's row, which begins at `start`."""

    def __init__(self, model: type[Row], start: int = 0, path: str = "", defer: str = "") -> None:
        fields: Any = [field for field in model._meta.concrete_fields if field.name != defer]
        self._model, self._start = model, start
        self._names = [field.attname for field in fields]
        self._json = [field.attname for field in fields if field.descriptor_class is ParsedOnUse]
        self._converters = [(field.attname, each) for field in fields for each in _converters(field)]
        self.selected = [
            Cast(path + field.attname, models.TextField()) if _is_text_time(field) else path + field.attname
            for field in fields
        ]

    def read(self, row: tuple[Any, ...]) -> Row:
        """As unpickling does it. `from_db` sets the fields one by one, and takes five times as long."""
        values = dict(zip(self._names, row[self._start :], strict=False))
        if long := [name for name in self._json if len(values[name] or "") > LONG_JSON]:
            values[UNPARSED] = {name: values.pop(name) for name in long}  # see `ParsedOnUse`
        for name, convert in self._converters:
            if (value := values.get(name)) is not None:
                values[name] = convert(value)
        instance = self._model.__new__(self._model)
        vars(instance).update(values, _state=ModelState())
        instance._state.db, instance._state.adding = DEFAULT_DB_ALIAS, False
        return instance


def _is_text_time(field: Any) -> bool:
    return connection.vendor == "sqlite" and isinstance(field, models.DateTimeField)


def _converters(field: Any) -> list[Callable[[Any], Any]]:
    """What the ORM would do to a value of this field. Its way with SQLite's times is several times slower."""
    if _is_text_time(field):
        return [lambda text: datetime.fromisoformat(text).replace(tzinfo=UTC)]
    column, database = field.cached_col, connections[DEFAULT_DB_ALIAS]

    def bound(convert: Callable[..., Any]) -> Callable[[Any], Any]:
        return lambda value: convert(value, column, database)

    return list(map(bound, database.ops.get_db_converters(column) + column.get_db_converters(database)))


@cache
def _select(
    model: type[Row], related: tuple[str, ...], defer: str
) -> tuple[str, _Columns[Row], dict[Any, Any]]:
    """The SQL without a condition, and where its columns go: to the model, and to each relation."""
    own, others = _Columns(model, defer=defer), {}
    selected = own.selected.copy()
    for name in related:
        relation: Any = model._meta.get_field(name)
        others[relation] = _Columns(relation.related_model, len(selected), f"{name}__")
        selected += others[relation].selected
    sql, _ = model._base_manager.order_by().values_list(*selected).query.sql_with_params()
    return sql, own, others


def _rows(cursor: Any, select: str, model: type[Row], among: Among, ending: str = "") -> list[Any]:
    tests, parameters = zip(*(_is_among(model, name, values) for name, values in among.items()), strict=True)
    cursor.execute(f"{select} WHERE {' AND '.join(tests)} {ending}", list(chain(*parameters)))
    return list(cursor.fetchall())


def _is_among(model: type[Row], name: str, values: Sequence[str | int]) -> tuple[str, Sequence[Any]]:
    """The SQL, and its parameters."""
    field: Any = model._meta.pk if name == "pk" else model._meta.get_field(name)
    column = f'"{model._meta.db_table}"."{field.column}"'
    if len(values) > 1 and connection.vendor == "postgresql":
        return f"{column} = ANY(%s)", [list(values)]  # one statement for any number of values
    return f"{column} IN ({', '.join(['%s'] * len(values))})", values
