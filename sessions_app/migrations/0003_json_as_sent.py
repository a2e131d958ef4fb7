from django.db import migrations

from memories.database.fields import LongJSONField
from memories.database.leaving_jsonb import LeaveJsonb, shorten_numbers


class Migration(migrations.Migration):
    dependencies = [("sessions_app", "0002_switched_by")]

    operations = [
        LeaveJsonb(
            "sessionmemory",
            "conversation_state",
            LongJSONField(blank=True, default=dict),
            "message_conversation_state_is_object",
        ),
        shorten_numbers("sessions_app", "sessionmemory", "conversation_state"),
    ]
