from functools import partial

from django.db import migrations

from memories.database.fields import LongJSONField
from memories.database.leaving_jsonb import LeaveJsonb, shorten_numbers

an_object = partial(LongJSONField, blank=True, default=dict)
an_array = partial(LongJSONField, blank=True, default=list)


class Migration(migrations.Migration):
    dependencies = [("memories", "0011_project_documents")]

    operations = [
        LeaveJsonb("memory", "metadata", an_object(), "memory_metadata_is_object"),
        LeaveJsonb("episodicmemory", "participants", an_array(), "episode_participants_is_array"),
        LeaveJsonb("proceduralmemory", "steps", LongJSONField(), "procedure_steps_not_empty"),
        LeaveJsonb("proceduralmemory", "prerequisites", an_array(), "procedure_prerequisites_is_array"),
        LeaveJsonb("semanticmemory", "related_concepts", an_array(), "note_related_concepts_is_array"),
        LeaveJsonb(
            "workingmemory", "task_context", LongJSONField(blank=True), "working_task_context_is_object"
        ),
        LeaveJsonb("extraction", "shared_fields", an_object(), "extraction_shared_fields_is_object"),
        shorten_numbers("memories", "memory", "metadata"),
        shorten_numbers("memories", "workingmemory", "task_context"),
    ]
