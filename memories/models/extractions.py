from django.db import models
from django.db.models import Q
from django.utils import timezone

from memories.database.fields import LongJSONField
from memories.models.constraints import filled_json_array, json_object, one_of
from memories.models.memory import Memory, new_id
from memories.models.tenants import Owner


class Status(models.TextChoices):
    QUEUED = "queued"
    DONE = "done"
    FAILED = "failed"


class Extraction(models.Model):
    """A dialog, or some messages, to draw memories from. It is stored before any work is done on it."""

    Status = Status

    public_id = models.CharField("id", max_length=36, unique=True, default=new_id)
    owner = models.ForeignKey(Owner, models.CASCADE, related_name="extractions", db_index=False)
    status = models.CharField(max_length=16, choices=Status, default=Status.QUEUED.value)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    occurred_at = models.DateTimeField(null=True, blank=True)
    # The speaker's "yesterday" depends on their time zone, which the column above does not keep.
    utc_offset = models.DurationField(null=True, blank=True)
    memory_types = models.JSONField()
    # A digest of the request, which recognises a dialog that is sent again.
    digest = models.CharField(max_length=64, null=True, editable=False)

    extractor = models.TextField(blank=True)
    parts_done = models.IntegerField(default=0)
    attempts = models.IntegerField(default=0, help_text="At the current part of the dialog.")
    # A worker's claim lapses at `due_at`. Without a claim, that is when the next attempt may start.
    claim = models.UUIDField(null=True, editable=False)
    due_at = models.DateTimeField(default=timezone.now)
    reason = models.TextField(blank=True, help_text="Why the last attempt failed.")
    dropped = models.JSONField(default=dict, blank=True)

    # Given to every memory: the importance, and perhaps an agent, tags and metadata.
    shared_fields = LongJSONField(default=dict, blank=True)
    dialog = models.TextField(blank=True)

    class Meta:
        constraints = [
            one_of("extraction", "status", Status.values),
            filled_json_array("extraction", "memory_types"),
            json_object("extraction", "shared_fields"),
            models.UniqueConstraint(name="extraction_dialog_once", fields=["owner", "digest"]),
        ]
        indexes = [
            models.Index(name="extraction_by_status", fields=["status", "created_at"]),
            models.Index(name="extraction_due", fields=["due_at"], condition=Q(status="queued")),
        ]

    def __str__(self) -> str:
        return f"extraction {self.public_id}"


class ExtractionInput(models.Model):
    """A stored message to extract from. Its text is not copied, so purging it leaves nothing here."""

    extraction = models.ForeignKey(Extraction, models.CASCADE, related_name="inputs")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="extraction_inputs")
    role = models.CharField(max_length=16)
    speaker = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"memory {self.memory_id}"


class ExtractionResult(models.Model):
    """A memory that an extraction made, changed or found already there."""

    extraction = models.ForeignKey(Extraction, models.CASCADE, related_name="results", db_index=False)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="extraction_results")
    outcome = models.CharField(max_length=16)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="extraction_result_unique", fields=["extraction", "memory"])
        ]

    def __str__(self) -> str:
        return f"memory {self.memory_id}, {self.outcome}"
