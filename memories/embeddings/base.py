"""What every embedder offers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from memories.arrays import Floats, Integers
from memories.text.passages import Span

# Some models give any two texts a cosine of 0.7. These unrelated texts measure that for each model.
UNRELATED_TEXTS = (
    "The invoice is due at the end of the quarter.",
    "Volcanic soil drains quickly.",
    "Who won the chess tournament?",
    "My aunt knits scarves.",
    "Restart the router and check its firmware.",
    "How long should lentils simmer?",
)


class EmbedderError(Exception):
    """The model cannot be had or run just now. The message says why, and holds no memory's text."""


class TextFailed(EmbedderError):
    """The model failed on one of these texts, though it works for others."""


class TextRefused(TextFailed):
    """It said that it does not take such a text, so there is no use in trying again."""


class EmbeddedQuery(NamedTuple):
    vector: Floats  # of unit length
    words: dict[str, Floats]  # each word's part in it, where the model shows that
    baseline: float = 0.0  # the cosine that this model gives to unrelated texts


class Embedder(Protocol):
    baseline: float  # the cosine that this model gives to unrelated texts
    is_local: bool  # it runs in this process

    def passages(self, text: str) -> list[str]:
        """The text in pieces that the model takes whole, without those that it cannot read."""

    def spans(self, text: str) -> list[Span]:
        """Where in the text each of its `passages` is."""

    def embed(self, passages: Sequence[str], *, urgent: bool = False) -> Floats:
        """One unit vector for each passage. It is `urgent` if a request is waiting."""

    def embed_query(self, text: str) -> EmbeddedQuery | None:
        """None for a query that the model cannot read."""


def unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / lengths.clip(min=1e-12), np.float32)


def baselines(embed_after: Callable[[str], Floats], prefixes: tuple[str, str]) -> tuple[float, float]:
    """The cosine of an unrelated query and passage, and of two unrelated passages, each within 0 to 0.9.

    `embed_after` embeds UNRELATED_TEXTS after a prefix. With E5's prefixes, the two are 0.71 and 0.76.
    """
    query, passage = prefixes
    passages = embed_after(passage)
    queries = passages if query == passage else embed_after(query)
    others = ~np.eye(len(passages), dtype=bool)

    def mean_cosine(vectors: Floats) -> float:
        return float(np.clip((vectors @ passages.T)[others].mean(), 0, 0.9))

    return mean_cosine(queries), mean_cosine(passages)


def quantise(vectors: Floats) -> Integers:
    """The same directions, in one signed byte for each dimension."""
    largest = np.abs(vectors).max(axis=-1, keepdims=True).clip(min=1e-12)
    return np.asarray(np.rint(vectors * (127 / largest)), np.int8)
