"""A recalled memory laid out for a reader: its short fields as labels, and the rest as text to cut."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from django.utils.functional import cached_property

from memories.embeddings.model import embedding_model
from memories.models import Memory
from memories.recall.passages import PASSAGE, Passages
from memories.text.passages import Span
from memories.types import type_of

LONGEST_LABEL = 120
REMEMBERED_SPLITS = 2048


@dataclass(frozen=True)
class Excerpts:
    memory: Memory
    rarities: Mapping[str, float] = field(default_factory=dict)
    passage_cosines: Sequence[float] = ()

    @cached_property
    def labels(self) -> dict[str, str]:
        """The details that are short enough to show beside any part of the memory."""
        return {name: text for name, text in self._details.items() if _is_label(text)}

    @cached_property
    def long_details(self) -> dict[str, str]:
        return {name: text for name, text in self._details.items() if not _is_label(text)}

    @cached_property
    def content(self) -> Passages:
        return Passages(self.memory.content, self.rarities, self._cosines)

    @cached_property
    def body(self) -> Passages:
        """The content, and after it the details that are not labels, each under its name."""
        if not self._after_content:
            return self.content
        return Passages(f"{self.memory.content}\n{self._after_content}", self.rarities, self._cosines)

    @property
    def passage(self) -> str:
        start, end = self._source.best()
        return self._source.text[start:end]

    @property
    def marked(self) -> str:
        """The passage, with an ellipsis where text is left out."""
        return self._source.excerpt(PASSAGE)

    @cached_property
    def _source(self) -> Passages:
        """The content, unless the query's words are only in a long detail such as a procedure's steps."""
        if self.long_details and not self.content.has_query_words:
            everything = Passages(type_of(self.memory).text(self.memory), self.rarities)
            if everything.has_query_words:
                return everything
        return self.content

    @cached_property
    def _details(self) -> dict[str, str]:
        return type_of(self.memory).details(self.memory)

    @cached_property
    def _after_content(self) -> str:
        return "\n".join(f"{name}:\n{text}" for name, text in self.long_details.items())

    def _cosines(self) -> list[tuple[Span, float]]:
        """Each stored vector's cosine, with the part of the content that the vector was made from."""
        if len(self.passage_cosines) < 2 or not (embedder := embedding_model.current()):
            return []
        prose = type_of(self.memory).prose(self.memory)
        spans = _split_of(embedding_model.name, self.memory.text_hash)
        if not spans:
            spans[:] = embedder.spans(prose)
        if len(spans) != len(self.passage_cosines):
            return []  # revised since the index was read
        shift = prose.find(self.memory.content)  # a note's title is embedded before it
        return [
            (Span(start - shift, end - shift), cosine)
            for (start, end), cosine in zip(spans, self.passage_cosines, strict=True)
        ]


def _is_label(text: str) -> bool:
    return len(text) <= LONGEST_LABEL and "\n" not in text


@lru_cache(maxsize=REMEMBERED_SPLITS)
def _split_of(model: str | None, text_hash: str) -> list[Span]:
    """A list for the caller to fill in once, as splitting runs the tokenizer. No text is kept."""
    return []
