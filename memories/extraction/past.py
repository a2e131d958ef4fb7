"""What the store knows from before a dialog, for the built-in extractor to read "I quit" or "I meant" by."""

from collections.abc import Iterator, Sequence

from django.utils.functional import cached_property

from memories.extraction import english
from memories.extraction.dialog import Turn
from memories.extraction.inputs import turns_of
from memories.models import Extraction, SemanticMemory

EARLIER_EXTRACTIONS = 20


class StoredPast(english.Past):
    def __init__(self, extraction: Extraction, parts_done: Sequence[Sequence[Turn]]) -> None:
        self._extraction = extraction
        self._parts_done = parts_done
        self._live = extraction.owner.memories.live()

    def facts(self) -> Iterator[english.Told]:
        own = [f"factualmemory__{name}" for name in ("subject", "predicate", "object_value", "valid_from")]
        facts = self._live.filter(memory_type="factual").order_by("factualmemory__valid_from", "pk")
        return map(english.Told._make, facts.values_list(*own, "quote"))

    def notes(self) -> Iterator[english.Note]:
        notes = self._live.filter(memory_type="semantic", semanticmemory__category=SemanticMemory.PREFERENCE)
        rows = notes.exclude(quote=None).values_list(
            "public_id", "semanticmemory__title", "content", "metadata"
        )
        for memory_id, speaker, content, metadata in rows:
            yield english.Note(memory_id, speaker, content, str(metadata.get("said_at", "")))

    def event(self, quote: str) -> str | None:
        return self._events.get(quote)

    @cached_property
    def _events(self) -> dict[str | None, str]:
        episodes = self._live.filter(memory_type="episodic").exclude(quote=None).order_by("pk")
        return dict(episodes.values_list("quote", "public_id"))

    def turns(self) -> Iterator[Turn]:
        for part in reversed(self._parts_done):
            yield from reversed(part)
        earlier = self._extraction.owner.extractions.filter(pk__lt=self._extraction.pk).order_by("-pk")
        for extraction in earlier.defer("dialog")[:EARLIER_EXTRACTIONS]:
            yield from reversed(turns_of(extraction))
