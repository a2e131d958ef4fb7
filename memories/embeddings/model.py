"""This process's embedding model. It loads in the background; until then, recall uses keywords."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Callable
from enum import StrEnum

from django.conf import settings

from memories.embeddings.base import EmbeddedQuery, Embedder, EmbedderError, TextFailed
from memories.embeddings.meanwhile import meanwhile

logger = logging.getLogger(__name__)

# A request waits for a model that is only being read from disk, but never for a download.
LOADING_SECONDS = 5
RETRY_SECONDS = 20


class State(StrEnum):
    OFF = "off"
    LOADING = "loading"
    DOWNLOADING = "downloading"
    READY = "ready"
    UNAVAILABLE = "unavailable"


class EmbeddingModel:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._embedder: Embedder | None = None
        self._loader: threading.Thread | None = None
        self._state = State.LOADING
        self._problem = ""
        self._since = 0.0

    @property
    def name(self) -> str | None:
        """What its vectors are filed under, or None if embedding is switched off."""
        name: str | None = settings.EMBEDDER.model
        return name

    @property
    def loaded(self) -> Embedder | None:
        """The model, if it is there without any wait."""
        return self._embedder

    def status(self) -> dict[str, str]:
        self.start()
        with self._changed:
            state = self._state if self.name else State.OFF
            recall = "keywords and meaning" if state == State.READY else "keywords only"
            return {"status": state, "recall": recall} | ({"reason": self._problem} if self._problem else {})

    def start(self) -> None:
        """Begin loading, unless that is done, under way, or failed a moment ago."""
        with self._changed:
            if not self.name or self._embedder or (self._loader and self._loader.is_alive()):
                return
            if self._state != State.UNAVAILABLE or time.monotonic() - self._since >= RETRY_SECONDS:
                self._since = time.monotonic()
                self._loader = threading.Thread(target=self._load, name="embedder-loader", daemon=True)
                self._loader.start()

    def current(self) -> Embedder | None:
        """The model, if a request can have it now."""
        if self._embedder is None and self.name:
            self.start()
            with self._changed:
                patience = self._since + LOADING_SECONDS - time.monotonic()
                self._changed.wait_for(lambda: self._state != State.LOADING, patience)
        return self._embedder

    def wait(self, seconds: float | None = None) -> Embedder | None:
        """The model, however long its download takes. For work that nobody is waiting on."""
        self.start()
        if self._loader:
            self._loader.join(seconds)
        return self._embedder

    def begin_query(self, text: str) -> Callable[[], EmbeddedQuery | None]:
        """Begin to embed a query. What this returns waits for the result.

        An endpoint is waited for here: the caller goes on to lock an index, and must not hold it for seconds.
        """
        if (embedder := self.current()) and embedder.is_local:
            return meanwhile(lambda: self._embed_query(embedder, text)).result
        embedded = self._embed_query(embedder, text)
        return lambda: embedded

    def _embed_query(self, embedder: Embedder | None, text: str) -> EmbeddedQuery | None:
        try:
            return embedder.embed_query(text) if embedder else None
        except TextFailed:
            return None
        except EmbedderError as error:
            self.give_up(error)
            return None

    def give_up(self, error: BaseException) -> None:
        """Do without the model for a while, so that no more requests wait for it to fail."""
        problem = (
            str(error)
            if isinstance(error, EmbedderError)
            else f"it could not be loaded ({type(error).__name__})"
        )
        if problem != self._problem:
            detail = " ".join(str(error).split())
            logger.warning(
                "The embedder %r is unavailable, so recall uses keywords only until it is back: %s",
                settings.EMBEDDER.name,
                detail,
            )
        self._become(State.UNAVAILABLE, problem=problem)

    def finish_loading(self) -> None:
        """Python must not exit while a thread is inside onnxruntime."""
        if self._loader:
            with self._changed:
                self._changed.wait_for(lambda: self._state != State.LOADING, LOADING_SECONDS)

    def _load(self) -> None:
        try:
            embedder = settings.EMBEDDER.load(self._stop_waiting)
        except Exception as error:  # noqa: BLE001 (onnxruntime and tokenizers raise bare Exceptions)
            self.give_up(error)
        else:
            if self._state != State.LOADING:
                logger.info("The embedder %r is ready.", settings.EMBEDDER.name)
            self._become(State.READY, embedder)

    def _stop_waiting(self) -> None:
        # After a failure, the state stays as it is until a retry succeeds.
        if self._state == State.LOADING:
            self._become(State.DOWNLOADING)

    def _become(self, state: State, embedder: Embedder | None = None, problem: str = "") -> None:
        with self._changed:
            self._state, self._embedder, self._problem, self._since = (
                state,
                embedder,
                problem,
                time.monotonic(),
            )
            self._changed.notify_all()


embedding_model = EmbeddingModel()
atexit.register(embedding_model.finish_loading)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=embedding_model.reset)
