import json
from collections.abc import Sequence
from typing import Any

from django.db import models
from django.db.models.expressions import Col
from django.db.models.query_utils import DeferredAttribute

from memories.text.json_text import parse_json

# The attribute of an instance that holds its unparsed values, by field.
UNPARSED = "_unparsed"


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


class ParsedOnUse(DeferredAttribute):
    """Gives a value that `fetch` left as text. It is not kept: parsed, it may be forty times as large."""

    def __get__(self, instance: Any, cls: Any = None) -> Any:
        if instance is not None and (text := vars(instance).get(UNPARSED, {}).get(self.field.attname)):
            return parse_json(text)
        return super().__get__(instance, cls)


def parse_now(instance: models.Model) -> None:
    """For an instance whose values will be read many times, or changed."""
    unparsed = vars(instance).pop(UNPARSED, {})
    vars(instance).update({name: parse_json(text) for name, text in unparsed.items()})


class LongJSONField(models.JSONField):
    """JSON of a client's own, which may be long, and comes back as it was sent.

    On PostgreSQL it is `json`, since `jsonb` reorders keys and writes 1e300 out in 301 digits. That type has
    no operators for Django's lookups, so filter with `passes`.
    """

    descriptor_class = ParsedOnUse

    def db_type(self, connection: Any) -> str | None:
        return "json" if connection.vendor == "postgresql" else super().db_type(connection)

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return _compact(value)

    def select_format(self, compiler: Any, sql: str, params: Any) -> Any:
        """As text, or else psycopg would parse it."""
        return f"({sql})::text" if compiler.connection.vendor == "postgresql" else sql, params

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        if isinstance(expression, Col) and value is not None:
            return parse_json(value)
        return super().from_db_value(value, expression, connection)  # a key's value may not be JSON


class VerbatimJSONField(models.TextField[Any, Any]):
    """As `LongJSONField`, in a text column: the database neither checks it nor filters by it."""

    descriptor_class = ParsedOnUse
    # Without these, django-stubs takes the values for text.
    _pyi_private_set_type: Any
    _pyi_private_get_type: Any

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else parse_json(value)

    def to_python(self, value: Any) -> Any:
        return value

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else _compact(value)


class Picked(models.Func):
    """The values of two or more keys of a `VerbatimJSONField`, as a list. The rest stays in the database."""

    output_field = VerbatimJSONField()

    def __init__(self, column: str, keys: Sequence[str]) -> None:
        """The keys go into the SQL as they are, so they must be the program's own."""
        super().__init__(column)
        self.keys = keys

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        paths = ", ".join(f"'$.{key}'" for key in self.keys)
        return self.as_sql(compiler, connection, template=f"json_extract(%(expressions)s, {paths})")

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        names = ", ".join(f'picked."{key}"' for key in self.keys)
        columns = ", ".join(f'"{key}" json' for key in self.keys)
        record = f"json_to_record(%(expressions)s::json) AS picked({columns})"
        return self.as_sql(
            compiler, connection, template=f"(SELECT json_build_array({names})::text FROM {record})"
        )
