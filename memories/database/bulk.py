"""Saving and deleting many memories at once, which the ORM does row by row for inherited models."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from operator import attrgetter
from typing import Any

from django.db import connections, models
from django.db.backends.utils import CursorWrapper

from memories.courtesy import LONG_TEXT
from memories.database.batches import batched
from memories.database.prepared import preparing_cursor

# Preparing a row copies its JSON as text, and a statement copies all of its text several times.
PREPARED_AT_ONCE, ROWS_AT_ONCE, CHARACTERS_AT_ONCE = 20, 100, 250_000

# A value of this type needs no preparing for a field of exactly this class.
_STORED_AS_IS: dict[type, type] = {
    models.CharField: str,
    models.TextField: str,
    models.FloatField: float,
    models.BooleanField: bool,
    models.IntegerField: int,
    models.BigIntegerField: int,
    models.ForeignKey: int,
    models.OneToOneField: int,
}


def insert_inherited(parent: type[models.Model], children: Sequence[models.Model]) -> None:
    """Insert instances of `parent`'s child models, and give each its primary key."""
    by_model = defaultdict(list)
    for child, pk in zip(children, insert_rows(parent, children), strict=True):
        child.pk = pk
        setattr(child, parent._meta.pk.attname, pk)
        child._state.adding, child._state.db = False, "default"
        by_model[type(child)].append(child)
    for model, instances in by_model.items():
        insert_rows(model, instances)


def insert_rows(model: type[models.Model], instances: Sequence[models.Model]) -> list[int]:
    """Insert into the model's own table, and return the primary keys.

    `bulk_create` spends several times as long compiling each value as the database spends storing it.
    """
    connection = connections["default"]
    quote = connection.ops.quote_name
    fields: list[Any] = [
        field for field in model._meta.local_concrete_fields if field is not model._meta.auto_field
    ]
    insert = (
        f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(quote(field.column) for field in fields)})"
    )
    marks, returning = f"({', '.join(['%s'] * len(fields))})", quote(str(model._meta.pk.column))
    step = min(max(connection.ops.bulk_batch_size(fields, list(instances)), 1), ROWS_AT_ONCE)
    pks: list[int] = []
    with _cursor_for(instances) as cursor:
        for some in _rows(fields, instances, step):
            values = ", ".join([marks] * len(some))
            cursor.execute(f"{insert} VALUES {values} RETURNING {returning}", list(chain.from_iterable(some)))
            pks += [pk for (pk,) in cursor.fetchall()]
    return pks


def insert_values(model: type[models.Model], names: Sequence[str], rows: Sequence[Sequence[int]]) -> None:
    """Insert rows of plain numbers for these fields. Making an instance of each would take longer."""
    connection = connections["default"]
    quote = connection.ops.quote_name
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(quote(each.column) for each in fields)})"
    marks = f"({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        for some in batched(rows, max(connection.ops.bulk_batch_size(fields, list(rows)), 1)):
            cursor.execute(
                f"{insert} VALUES {', '.join([marks] * len(some))}", list(chain.from_iterable(some))
            )


def update_inherited(
    parent: type[models.Model], children: Sequence[models.Model], *, skip: Collection[str]
) -> None:
    """Save instances of `parent`'s child models, all but the fields in `skip`."""
    for model in (parent, *dict.fromkeys(child._meta.model for child in children)):
        pk, own = model._meta.pk, model._meta.local_concrete_fields
        names = [field.name for field in own if field is not pk and field.name not in skip]
        update_rows(model, [child for child in children if isinstance(child, model)], *names)


def update_rows(model: type[models.Model], instances: Sequence[models.Model], *names: str) -> None:
    """As `save(update_fields=names)` of each, for fields of the model's own table."""
    quote, pk = connections["default"].ops.quote_name, model._meta.pk
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    assignments = ", ".join(f"{quote(field.column)} = %s" for field in fields)
    update = f"UPDATE {quote(model._meta.db_table)} SET {assignments} WHERE {quote(str(pk.column))} = %s"
    for rows in _rows([*fields, pk], instances, ROWS_AT_ONCE):
        with _cursor_for(instances) as cursor:
            cursor.executemany(update, rows)


def clear_changed_values(model: type[models.Model], field: str, kept: Mapping[int, object]) -> None:
    """Set a unique column to null in the rows where it differs from `kept`, their values by primary key."""
    rows = model._default_manager
    stored = rows.filter(pk__in=kept).values_list("pk", field)
    leaving = [pk for pk, value in stored if value not in (None, kept[pk])]
    rows.filter(pk__in=leaving).update(**{field: None})


def _cursor_for(instances: Sequence[models.Model]) -> AbstractContextManager[CursorWrapper]:
    """Only the statements of a single write are the same each time."""
    return preparing_cursor() if len(instances) == 1 else connections["default"].cursor()


def _rows(fields: Sequence[Any], instances: Sequence[models.Model], most: int) -> Iterator[list[Any]]:
    """The values to store, for one statement at a time."""
    rows: list[Any] = []
    characters = 0
    for some in batched(instances, PREPARED_AT_ONCE):
        for row in zip(*(_column(field, some) for field in fields), strict=True):
            rows.append(row)
            characters += sum(len(value) for value in row if type(value) is str)
            if len(rows) == most or characters > CHARACTERS_AT_ONCE:
                yield rows
                rows, characters = [], 0
    if rows:
        yield rows


def _column(field: Any, instances: Sequence[models.Model]) -> list[Any]:
    connection, as_is = connections["default"], _STORED_AS_IS.get(type(field))
    values = map(attrgetter(field.attname), instances)
    if type(field) is models.TextField:
        values = map(_copy_if_long, values)
    if type(field) is models.DateTimeField:
        return list(map(connection.ops.adapt_datetimefield_value, values))
    return [
        value if value is None or type(value) is as_is else field.get_db_prep_save(value, connection)
        for value in values
    ]


def _copy_if_long(text: Any) -> Any:
    """The drivers ask a string for its UTF-8, which it then keeps for life. That would double a batch."""
    return text[:1] + text[1:] if type(text) is str and len(text) > LONG_TEXT else text


def delete_cascading(model: type[models.Model], pks: Collection[int]) -> Counter[str]:
    """Delete rows and all that refers to them, a statement per table. Call it in a transaction.

    Django's own cascade loads each child of an inherited model with a query of its own.
    """
    deleted: Counter[str] = Counter()
    if pks:
        _delete(model, model._meta.pk, ", ".join(str(int(pk)) for pk in pks), deleted)
    return deleted


def _delete(model: type[models.Model], by: Any, values: str, deleted: Counter[str]) -> None:
    quote = connections["default"].ops.quote_name
    rows = f"FROM {quote(model._meta.db_table)} WHERE {quote(by.column)} IN ({values})"
    pks = values if by.primary_key else f"SELECT {quote(str(model._meta.pk.column))} {rows}"
    with connections["default"].cursor() as cursor:
        for relation in model._meta.get_fields(include_parents=False, include_hidden=True):
            if not isinstance(relation, models.ManyToOneRel):
                continue
            referrer, column = relation.field.model, quote(str(relation.field.column))
            if relation.on_delete is models.SET_NULL:
                table = quote(referrer._meta.db_table)
                cursor.execute(f"UPDATE {table} SET {column} = NULL WHERE {column} IN ({pks})")
            else:
                _delete(referrer, relation.field, pks, deleted)
        cursor.execute(f"DELETE {rows}")
        deleted[model._meta.label] += cursor.rowcount
