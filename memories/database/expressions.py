"""SQL that the two databases spell differently.

Constraints use only built-in functions, so a SQLite file can be checked and restored by any SQLite tool.
"""

from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.sql.compiler import SQLCompiler

Sql = tuple[str, Any]


class VendorFunc(models.Func):
    sqlite_template: str
    postgresql_template: str
    arity = 1

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any) -> Sql:
        return self.as_sql(compiler, connection, template=self.sqlite_template, **extra)

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any) -> Sql:
        return self.as_sql(compiler, connection, template=self.postgresql_template, **extra)


class EpochSeconds(VendorFunc):
    """A time as a number, which loads many times faster than as a datetime. SQLite keeps milliseconds."""

    output_field = models.FloatField()
    sqlite_template = "round((julianday(%(expressions)s) - 2440587.5) * 86400, 3)"
    postgresql_template = "date_part('epoch', %(expressions)s)"


class Condition(VendorFunc):
    output_field = models.BooleanField()


class JsonCondition(Condition):
    """PostgreSQL has each of its functions twice, named for the column's type: `json` or `jsonb`."""

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper, **extra: Any) -> Sql:
        column: Any = self.get_source_fields()[0]
        return super().as_postgresql(compiler, connection, json=column.db_type(connection), **extra)


class IsJsonObject(JsonCondition):
    sqlite_template = "(json_type(%(expressions)s) = 'object')"
    postgresql_template = "(%(json)s_typeof(%(expressions)s) = 'object')"


class IsJsonArray(JsonCondition):
    sqlite_template = "(json_type(%(expressions)s) = 'array')"
    postgresql_template = "(%(json)s_typeof(%(expressions)s) = 'array')"


class IsFilledJsonArray(JsonCondition):
    sqlite_template = "(json_array_length(%(expressions)s) > 0)"
    postgresql_template = (
        "(%(json)s_typeof(%(expressions)s) = 'array' AND %(expressions)s::jsonb <> '[]'::jsonb)"
    )


class IsNotBlank(Condition):
    sqlite_template = "(trim(%(expressions)s, char(9, 10, 11, 12, 13, 32, 160, 12288)) <> '')"
    postgresql_template = r"(btrim(%(expressions)s, E'\t\n\013\f\r \u00a0\u3000') <> '')"


class IsWhole(Condition):
    """SQLite keeps 1.5 in an integer column; PostgreSQL cannot."""

    sqlite_template = "(typeof(%(expressions)s) IN ('integer', 'null'))"
    postgresql_template = "(%(expressions)s = trunc(%(expressions)s))"


class Unindexed(VendorFunc):
    """A column whose indexes SQLite must not choose. Without statistics it prefers any match to any order."""

    sqlite_template = "+%(expressions)s"
    postgresql_template = "%(expressions)s"


_ID_PREFIXES = ("fact", "epis", "proc", "sem", "work", "sess")
_ID_GLOBS = [
    "-".join("[a-f0-9]" * length for length in (8, 4, 4, 4, 12)),
    *(f"{prefix}_{'[0-9]' * 4}" for prefix in _ID_PREFIXES),
]
_ID_PATTERN = "^([a-f0-9]{8}(-[a-f0-9]{4}){3}-[a-f0-9]{12}|(" + "|".join(_ID_PREFIXES) + ")_[0-9]{4})$"


class IsMemoryId(Condition):
    sqlite_template = "(" + " OR ".join(f"%(expressions)s GLOB '{glob}'" for glob in _ID_GLOBS) + ")"
    postgresql_template = f"(%(expressions)s ~ '{_ID_PATTERN}')"


@models.JSONField.register_lookup
class HoldsAny(models.Lookup[Any]):
    """`tags__holds_any=["a", "b"]`: the JSON array holds at least one of these strings."""

    lookup_name = "holds_any"
    prepare_rhs = False

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        column, params = self.process_lhs(compiler, connection)
        marks = ", ".join(["%s"] * len(self.rhs))
        return f"EXISTS (SELECT 1 FROM json_each({column}) WHERE value IN ({marks}))", [*params, *self.rhs]

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        column, params = self.process_lhs(compiler, connection)
        return f"{column} ?| %s::text[]", [*params, list(self.rhs)]


@dataclass(frozen=True, slots=True)
class Substring:
    """Text to look for, with the same result on both databases, which agree on case only within ASCII.

    It is no regular expression: SQLite would call back into Python for each row, and PostgreSQL would
    compile each pattern anew for each row once a query has more than 32.
    """

    text: str
    any_case: bool

    def sql(self, value: str, connection: BaseDatabaseWrapper) -> Sql:
        is_sqlite = connection.vendor == "sqlite"
        if not self.any_case:
            return f"{'instr' if is_sqlite else 'strpos'}({value}, %s) > 0", [self.text]
        cases = {
            char: sorted({c for c in (char, char.lower(), char.upper()) if len(c) == 1}) for char in self.text
        }
        beyond_ascii = {case: own[0] for char, own in cases.items() if not char.isascii() for case in own[1:]}
        if is_sqlite and not beyond_ascii:
            return f"{value} LIKE %s ESCAPE '\\'", [f"%{connection.ops.prep_for_like_query(self.text)}%"]
        if is_sqlite:
            classes = (f"[{''.join(cases[c])}]" if len(cases[c]) > 1 or c in "*?[" else c for c in self.text)
            return f"{value} GLOB %s", [f"*{''.join(classes)}*"]
        wanted = "".join(beyond_ascii.get(char, char) for char in self.text).encode().lower().decode()
        if not beyond_ascii:
            return f'strpos(lower(({value}) COLLATE "C"), %s) > 0', [wanted]
        return (
            f'strpos(lower(translate({value}, %s, %s) COLLATE "C"), %s) > 0',
            ["".join(beyond_ascii), "".join(beyond_ascii.values()), wanted],
        )


@models.CharField.register_lookup
@models.TextField.register_lookup
class Holds(models.Lookup[Any]):
    """`content__holds=Substring("tea", any_case=True)`."""

    lookup_name = "holds"
    prepare_rhs = False

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        column, params = compiler.compile(self.lhs)
        test, operands = self.rhs.sql(column, connection)
        return test, [*params, *operands]


@models.CharField.register_lookup
class BeginsWith(models.Lookup[str]):
    """As `startswith`, which on SQLite ignores case and uses no index."""

    lookup_name = "begins_with"

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        column, params = compiler.compile(self.lhs)
        # No UTF-8 text holds the byte FF, so this sorts after all that begins with the prefix.
        return f"({column} >= %s AND {column} < %s || x'FF')", [*params, self.rhs, *params, self.rhs]

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        column, params = compiler.compile(self.lhs)
        return f"starts_with({column}, %s)", [*params, self.rhs]
