"""Comparing the values inside a JSON column, with the same result on both databases.

Django's own key lookups will not do for keys and values that users choose: they read the key "0" as an
index, and on SQLite they confuse "true" with true and rank any text above any number.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal

from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models.sql.compiler import SQLCompiler

from memories.database.expressions import Sql, Substring

Scalar = str | int | float | bool
Operator = Literal["in", "gt", "gte", "lt", "lte", "contains", "icontains"]

# Safe to write into SQL, and spelled the same in stored JSON.
PLAIN_KEY = re.compile(r"[A-Za-z0-9_ -]+")
SIGNS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
SQLITE_TYPES = {"string": "'text'", "number": "'integer', 'real'", "boolean": "'true', 'false'"}
POSTGRESQL_CASTS = {"string": ' COLLATE "C"', "number": "::numeric", "boolean": "::boolean"}


@dataclass(frozen=True, slots=True)
class Comparison:
    """True where the value at `path`, or any item if that is a list, is of the operands' kind and passes."""

    path: tuple[str, ...]
    operator: Operator
    # All of one kind. Only `in` takes several.
    operands: tuple[Scalar, ...]

    def sql(self, value: str, connection: BaseDatabaseWrapper) -> Sql:
        if self.operator in ("contains", "icontains"):
            return Substring(str(self.operands[0]), self.operator == "icontains").sql(value, connection)
        operands = map(_within_64_bits, self.operands) if connection.vendor == "sqlite" else self.operands
        if self.operator == "in":
            return f"{value} IN ({', '.join(['%s'] * len(self.operands))})", list(operands)
        return f"{value} {SIGNS[self.operator]} %s", list(operands)


def kind_of(value: Scalar) -> str:
    if isinstance(value, bool):
        return "boolean"
    return "string" if isinstance(value, str) else "number"


@models.JSONField.register_lookup
class Passes(models.Lookup[Any]):
    """`metadata__passes=Comparison(("size",), "gt", (3,))`. It is never null, so it can be negated."""

    lookup_name = "passes"
    prepare_rhs = False

    def as_sqlite(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        general, general_params = self._by_json_each(compiler, connection)
        comparison: Comparison = self.rhs
        column, params = self.process_lhs(compiler, connection)
        if params or not (comparison.path and all(map(PLAIN_KEY.fullmatch, comparison.path))):
            return general, general_params
        # These two functions parse a row's JSON once for all comparisons, and `json_each` does so for each.
        at = f"""{column}, '$."{'"."'.join(comparison.path)}"'"""
        passing, operands = comparison.sql(f"json_extract({at})", connection)
        types = SQLITE_TYPES[kind_of(comparison.operands[0])]
        lone = f"WHEN json_type({at}) IN ({types}) THEN {passing}"
        return f"CASE {lone} WHEN json_type({at}) = 'array' THEN {general} ELSE 0 END", [
            *operands,
            *general_params,
        ]

    def _by_json_each(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        column, params = self.process_lhs(compiler, connection)
        comparison: Comparison = self.rhs
        source, kind, value = f"json_each({column}) AS item", "item.type", "item.atom"
        if comparison.path:
            # Keys are compared as values, since SQLite's path syntax cannot spell every key.
            for _ in comparison.path[:-1]:
                column = f"(SELECT value FROM json_each({column}) WHERE key = %s AND type = 'object')"
            source = (
                f"(SELECT type, atom, value FROM json_each({column}) WHERE key = %s) AS member "
                "LEFT JOIN json_each(CASE member.type WHEN 'array' THEN member.value END) AS item"
            )
            kind, value = "coalesce(item.type, member.type)", "coalesce(item.atom, member.atom)"
        types = SQLITE_TYPES[kind_of(comparison.operands[0])]
        passing, operands = comparison.sql(value, connection)
        test = f"CASE WHEN {kind} IN ({types}) THEN {passing} END"
        return f"EXISTS (SELECT 1 FROM {source} WHERE {test})", [*params, *comparison.path, *operands]

    def as_postgresql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Sql:
        column, params = self.process_lhs(compiler, connection)
        comparison: Comparison = self.rhs
        kind = kind_of(comparison.operands[0])
        # Joining makes a list of a lone value, and leaves a list as it is.
        items = f"'[]'::jsonb || ({column}{' -> %s::text' * len(comparison.path)})::jsonb"
        value = f"(item #>> '{{}}'){POSTGRESQL_CASTS[kind]}"
        passing, operands = comparison.sql(value, connection)
        test = f"CASE WHEN jsonb_typeof(item) = '{kind}' THEN {passing} END"
        return (
            f"EXISTS (SELECT 1 FROM jsonb_array_elements({items}) AS item WHERE {test})",
            [*params, *comparison.path, *operands],
        )


def _within_64_bits(value: Scalar) -> Scalar:
    """SQLite reads a longer JSON integer as a float, and cannot be sent one."""
    return float(value) if isinstance(value, int) and abs(value) >= 2**63 else value
