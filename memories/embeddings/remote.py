"""An embedding model behind an OpenAI-compatible endpoint."""

from collections.abc import Sequence

import numpy as np
import openai

from memories.arrays import Floats
from memories.database.batches import batched
from memories.embeddings.base import (
    UNRELATED_TEXTS,
    EmbeddedQuery,
    EmbedderError,
    TextFailed,
    TextRefused,
    baselines,
    unit,
)
from memories.embeddings.recipe import known_prefixes
from memories.endpoints import Client, within
from memories.text.passages import Span, locate, split

# The endpoint's tokenizer is unknown, so sizes are in bytes: few enough for a model that takes 512 tokens.
PASSAGE_BYTES = 800
TEXTS_PER_CALL = 32
# For a whole call that a request is waiting for, and for the call that then looks for the cause of a failure.
URGENT_SECONDS, URGENT_CHECK_SECONDS = 3, 1
# For a whole call from the queue, and more for each of its texts.
QUEUED_SECONDS, SECONDS_PER_TEXT = 10, 1.5
# A rate limit may let a short text through where it stops a batch, yet no text is to blame for it.
_BY_STATUS = {400: TextRefused, 413: TextRefused, 422: TextRefused, 429: EmbedderError}


class RemoteEmbedder:
    is_local = False

    def __init__(self, model: str, url: str, key: str) -> None:
        self._model = model
        self._prefixes = known_prefixes(model)
        self._client = Client(url, key)
        self._dimensions = 0  # as in its first answer
        self._query_baseline, self.baseline = baselines(
            lambda prefix: self._embed([prefix + text for text in UNRELATED_TEXTS], urgent=False),
            self._prefixes,
        )

    def passages(self, text: str) -> list[str]:
        return split(text, lambda piece: len(piece.encode()), PASSAGE_BYTES)

    def spans(self, text: str) -> list[Span]:
        return list(locate(text, self.passages(text)))

    def embed(self, passages: Sequence[str], *, urgent: bool = False) -> Floats:
        calls = batched([self._prefixes.passage + passage for passage in passages], TEXTS_PER_CALL)
        return np.concatenate([self._embed(texts, urgent=urgent) for texts in calls])

    def embed_query(self, text: str) -> EmbeddedQuery | None:
        if not (passages := self.passages(text)):
            return None
        (vector,) = self._embed([self._prefixes.query + passages[0]], urgent=True)
        return EmbeddedQuery(vector, {}, self._query_baseline)

    def _embed(self, texts: Sequence[str], *, urgent: bool) -> Floats:
        """A 500 or a silence may be the endpoint's fault or one text's. A harmless text tells which."""
        try:
            return self._call(
                texts, URGENT_SECONDS if urgent else QUEUED_SECONDS + SECONDS_PER_TEXT * len(texts)
            )
        except TextFailed:
            try:
                self._call(UNRELATED_TEXTS[:1], URGENT_CHECK_SECONDS if urgent else QUEUED_SECONDS)
            except TextFailed as error:
                raise EmbedderError(str(error)) from None
            raise

    def _call(self, texts: Sequence[str], seconds: float) -> Floats:
        # An error's body may quote the text or the key, so it is never passed on.
        call = self._client.embeddings.create(model=self._model, input=list(texts), encoding_format="float")
        try:
            rows = sorted(within(seconds, call).data, key=lambda row: row.index)
            vectors = np.array([row.embedding for row in rows], np.float32)
        except openai.APIStatusError as error:
            kind = _BY_STATUS.get(error.status_code, TextFailed)
            raise kind(f"the endpoint answered {error.status_code}") from None
        except TimeoutError:
            raise TextFailed("the endpoint did not answer in time") from None
        except openai.APIConnectionError as error:
            raise TextFailed(f"the endpoint did not answer: {error.message}") from None
        except (openai.OpenAIError, AttributeError, TypeError, ValueError):
            raise TextFailed("the endpoint's answer is not a list of embeddings") from None
        if (
            vectors.ndim != 2
            or len(vectors) != len(texts)
            or not vectors.size
            or not np.isfinite(vectors).all()
        ):
            raise TextFailed("the endpoint did not answer with one vector for each text")
        self._dimensions = self._dimensions or vectors.shape[1]
        if vectors.shape[1] != self._dimensions:
            raise TextFailed(
                f"the endpoint answered with {vectors.shape[1]} dimensions, not {self._dimensions}"
            )
        return unit(vectors)
