"""Migration steps that move a column from PostgreSQL's `jsonb` to `json`. On SQLite both are text."""

from typing import Any

from django.db import migrations


class LeaveJsonb(migrations.AlterField):
    """An `AlterField` to `LongJSONField`, which makes the column's check anew for the new type."""

    def __init__(self, model_name: str, name: str, field: Any, check: str) -> None:
        super().__init__(model_name, name, field)
        self.check = check

    def database_forwards(self, app_label: str, schema_editor: Any, from_state: Any, to_state: Any) -> None:
        if schema_editor.connection.vendor != "postgresql":
            return  # Django would copy the whole table, and change nothing.
        model = to_state.apps.get_model(app_label, self.model_name)
        (check,) = (each for each in model._meta.constraints if each.name == self.check)
        schema_editor.remove_constraint(model, check)
        super().database_forwards(app_label, schema_editor, from_state, to_state)
        schema_editor.add_constraint(model, check)


def shorten_numbers(app_label: str, model_name: str, column: str) -> migrations.RunPython:
    """Where `jsonb` wrote a number out in full, takes the field as it was sent from the latest revision.

    Written out, it could be fifty times the size that a memory may have, and could not be edited or imported.
    """

    def forwards(apps: Any, schema_editor: Any) -> None:
        if schema_editor.connection.vendor != "postgresql":
            return
        model = apps.get_model(app_label, model_name)._meta
        sent = f"(revision.state::json -> '{column}')"
        # Python turns to an exponent at 1e16, which has 17 digits.
        schema_editor.execute(
            f"UPDATE {model.db_table} own SET {column} = {sent} "
            "FROM memories_memory memory JOIN memories_revision revision "
            "ON revision.memory_id = memory.id AND revision.version = memory.version "
            f"WHERE memory.id = own.{model.pk.column} AND own.{column}::text ~ '[0-9]{{17}}' "
            f"AND {sent}::jsonb = own.{column}::jsonb"
        )

    return migrations.RunPython(forwards, migrations.RunPython.noop)
