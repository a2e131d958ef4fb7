"""A sentence-embedding model, run in this process by onnxruntime."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import regex
from tokenizers import Encoding, Tokenizer

from memories.arrays import Floats
from memories.embeddings.base import (
    UNRELATED_TEXTS,
    EmbeddedQuery,
    EmbedderError,
    TextFailed,
    baselines,
    unit,
)
from memories.embeddings.recipe import POOLINGS, read_recipe
from memories.text.passages import Span, locate, readable, scripts_of, split

PASSAGE_TOKENS = 120
_MOST_TOKENS = 128  # what the smallest of these models was trained on
_WORD = regex.compile(r"\w+")


class LocalEmbedder:
    """Texts go through one at a time: in an 8-bit model, the texts of a batch affect each other."""

    is_local = True

    def __init__(self, folder: Path, graph: Path) -> None:
        self._recipe = read_recipe(folder)
        self._session = _open(graph)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._output = self._session.get_outputs()[0].name
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._scripts = scripts_of(self._tokenizer.get_vocab())
        self._tokenizer.enable_truncation(_MOST_TOKENS + max(map(self._token_count, self._recipe.prefixes)))
        self._query_baseline, self.baseline = baselines(
            lambda prefix: self._embed_after(prefix, UNRELATED_TEXTS), self._recipe.prefixes
        )

    def passages(self, text: str) -> list[str]:
        pieces = split(text, self._token_count, PASSAGE_TOKENS)
        return [kept for piece in pieces if (kept := readable(piece, self._scripts))]

    def spans(self, text: str) -> list[Span]:
        spans = locate(text, split(text, self._token_count, PASSAGE_TOKENS))
        return [span for span in spans if readable(text[span.start : span.end], self._scripts)]

    def embed(self, passages: Sequence[str], *, urgent: bool = False) -> Floats:
        return self._embed_after(self._recipe.prefixes.passage, passages)

    def embed_query(self, text: str) -> EmbeddedQuery | None:
        if not (text := readable(text, self._scripts)):
            return None
        prefix = self._recipe.prefixes.query
        encoding = self._tokenizer.encode(prefix + text)
        tokens = self._run(encoding)
        is_sum_of_words = self._recipe.pooling == "mean" and len(tokens) > 1
        words = _by_word(prefix + text, len(prefix), encoding, tokens) if is_sum_of_words else {}
        return EmbeddedQuery(self._pool(tokens, prefix), words, self._query_baseline)

    def _embed_after(self, prefix: str, texts: Sequence[str]) -> Floats:
        encodings = (self._tokenizer.encode(prefix + text) for text in texts)
        return np.stack([self._pool(self._run(encoding), prefix) for encoding in encodings])

    def _token_count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def _run(self, encoding: Encoding) -> Floats:
        """A vector for each token, or just one from a graph that does its own pooling."""
        ids = np.array([encoding.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        try:
            (output,) = self._session.run([self._output], {name: inputs[name] for name in self._inputs})
        except Exception as error:  # onnxruntime's errors have no other class in common
            raise TextFailed(f"the model could not be run ({type(error).__name__})") from error
        return np.atleast_2d(output[0])

    def _pool(self, tokens: Floats, prefix: str) -> Floats:
        if prefix and not self._recipe.pools_prefix and self._recipe.pooling != "cls" and len(tokens) > 1:
            # As sentence-transformers counts them: with the opening token, and without the closing one.
            tokens = tokens[len(self._tokenizer.encode(prefix)) - 1 :]
        return unit(POOLINGS[self._recipe.pooling](tokens))


def _by_word(text: str, start: int, encoding: Encoding, tokens: Floats) -> dict[str, Floats]:
    ends = [end for _, end in encoding.offsets]
    found = _WORD.finditer(text, pos=start, endpos=max(ends))
    word_at = {position: match[0] for match in found for position in range(*match.span())}
    words: dict[str, Floats] = {}
    for end, token in zip(ends, tokens, strict=True):
        if word := word_at.get(end - 1):
            words[word] = words[word] + token if word in words else token
    return words


def _open(graph: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # read at import
    import onnxruntime  # type: ignore[import-untyped]

    options = onnxruntime.SessionOptions()
    # Requests already run side by side, and a pool of threads would not survive a worker's fork.
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    unknown = {each.name for each in session.get_inputs()} - {"input_ids", "attention_mask", "token_type_ids"}
    if unknown:
        raise EmbedderError(f"{graph.name} is not a text encoder: it asks for {', '.join(sorted(unknown))}")
    return session
