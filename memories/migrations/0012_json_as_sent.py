from django.db import migrations

from memories.database.fields import LongJSONField
from memories.database.leaving_jsonb import LeaveJsonb, shorten_numbers

OBJECT = LongJSONField(blank=True, default=dict)
ARRAY = LongJSONField(blank=True, default=list)


class Migration(migrations.Migration):
    dependencies = [("memories", "0011_project_documents")]

    operations = [
        LeaveJsonb("memory", "metadata", OBJECT.clone(), "memory_metadata_is_object"),
        LeaveJsonb("episodicmemory", "participants", ARRAY.clone(), "episode_participants_is_array"),
        LeaveJsonb("proceduralmemory", "steps", LongJSONField(), "procedure_steps_not_empty"),
        LeaveJsonb("proceduralmemory", "prerequisites", ARRAY.clone(), "procedure_prerequisites_is_array"),
        LeaveJsonb("semanticmemory", "related_concepts", ARRAY.clone(), "note_related_concepts_is_array"),
        LeaveJsonb(
            "workingmemory", "task_context", LongJSONField(blank=True), "working_task_context_is_object"
        ),
        LeaveJsonb("extraction", "shared_fields", OBJECT.clone(), "extraction_shared_fields_is_object"),
        shorten_numbers("memories", "memory", "metadata"),
        shorten_numbers("memories", "workingmemory", "task_context"),
    ]
