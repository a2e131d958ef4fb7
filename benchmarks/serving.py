"""Times over HTTP: against another checkout, and beside clients that send slowly or stop reading.

python -m benchmarks.serving locomo-dev.json against CHECKOUT
python -m benchmarks.serving locomo-dev.json neighbours

Whatever is compared takes turns, so each figure is a ratio from one run.
"""

import argparse
import http.client
import itertools
import json
import random
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil

from benchmarks import conversations
from benchmarks.conversations import Json
from benchmarks.crowd import history
from benchmarks.products import Served, serving
from benchmarks.server import Server, Store, fresh_store
from benchmarks.slow_clients import paused_reader, slow_sender
from benchmarks.speed import in_turns, ratio, say, spread
from memories.background import running

HERE = Path(__file__).resolve().parent.parent
USER = "ann"
CLIENTS = 16
SLOW_SENDERS = 200
PAUSED_EXPORTS = 20
QUIET_MEMORIES = 500
SETTINGS = {"MEMORIST_RATE_LIMIT": "0", "MEMORIST_CLIENT_TIMEOUT": "600"}
FACT = {"memory_type": "factual", "subject": "Ann", "predicate": "last asked"}
WRITES: dict[str, Callable[[str], Json]] = {
    "a message": lambda text: {"memory_type": "session", "session_id": "new", "content": text},
    "a fact's new value": lambda text: FACT | {"object_value": text},
}

Post = Callable[[str, Json], float]


@dataclass
class Target:
    server: Server
    key: str

    @contextmanager
    def client(self) -> Iterator[Callable[[str], float]]:
        """Times a recall."""
        with self.connect() as post:
            yield lambda query: post("/recall", {"query": query})

    @contextmanager
    def connect(self) -> Iterator[Post]:
        """Times a request, in milliseconds. http.client leaves most of the machine to the server."""

        def timed(path: str, fields: Json) -> float:
            body, started = json.dumps({"user_id": USER, **fields}).encode(), time.perf_counter()
            connection.request("POST", f"/api/v1{path}", body, {"Authorization": f"Bearer {self.key}"})
            response = connection.getresponse()
            answer = response.read()
            if response.status not in (200, 201):
                raise RuntimeError(f"{path} was answered with {response.status}: {answer[:200]!r}")
            return 1000 * (time.perf_counter() - started)

        with closing(http.client.HTTPConnection(urlsplit(self.server.url).netloc, timeout=120)) as connection:
            yield timed

    def recalls_a_second(self, queries: Sequence[str], seconds: float) -> tuple[float, float]:
        """From all the clients at once. Also the server's CPU time for each recall, in milliseconds."""
        started, cpu_before = time.monotonic(), self._cpu_seconds()

        def run(number: int) -> int:
            chance, count = random.Random(number), 0
            with self.client() as recall:
                while not count or time.monotonic() < started + seconds:
                    recall(chance.choice(queries))
                    count += 1
            return count

        with ThreadPoolExecutor(CLIENTS) as pool:
            total = sum(pool.map(run, range(CLIENTS)))
        return total / (time.monotonic() - started), 1000 * (self._cpu_seconds() - cpu_before) / total

    def _cpu_seconds(self) -> float:
        parent = psutil.Process(self.server.process.pid)
        return float(sum(sum(each.cpu_times()[:2]) for each in [parent, *parent.children(recursive=True)]))


@contextmanager
def filled_store(checkout: Path, python: str, options: argparse.Namespace) -> Iterator[Store]:
    """That checkout's own `benchmarks.crowd` stores the messages, which are the same ones for each."""
    with fresh_store(options.postgresql, None, PYTHONPATH=str(checkout), **SETTINGS) as store:
        store.program = [python, str(checkout / "manage.py")]
        fill = [python, "-m", "benchmarks.crowd", str(options.data.resolve()), f"{USER}={options.memories}"]
        subprocess.run(fill, env=store.env, cwd=checkout, check=True)
        yield store


def against(options: argparse.Namespace, queries: list[str]) -> None:
    with ExitStack() as stack:

        def start(checkout: Path, python: str) -> Target:
            store = stack.enter_context(filled_store(checkout, python, options))
            product = stack.enter_context(serving(store, "--no-tasks", "--workers", "2"))
            if not any(product.recall(USER, query).texts for query in queries[:10]):
                raise RuntimeError(f"The server of {checkout} recalls nothing.")
            return Target(product.server, store.key)

        with ThreadPoolExecutor() as pool:
            targets = list(
                pool.map(start, [HERE, options.checkout.resolve()], [sys.executable, options.python])
            )
        # Each worker loads the model and the user's index, which is not timed.
        for target in targets * 2:
            target.recalls_a_second(queries, seconds=2)

        rounds = [
            [each.recalls_a_second(queries, seconds=4) for each in targets] for _ in range(options.rounds)
        ]
        (ours, our_cpu), (theirs, their_cpu) = np.mean(rounds, axis=0)
        each_round = ", ".join(f"{new[0] / old[0]:.2f}" for new, old in rounds)
        say(
            f"Recalls a second from {CLIENTS} clients with two workers",
            f"{ours:.0f} against {theirs:.0f}: {ours / theirs:.2f} × (the rounds: {each_round})",
        )
        say("The server's CPU time for each", f"{our_cpu:.1f} ms against {their_cpu:.1f}")

        timers = [stack.enter_context(target.client()) for target in targets]
        new, old = in_turns(random.Random(0).choices(queries, k=100 * options.rounds), *timers)
        say(
            f"One client, {options.memories:,} memories",
            f"{spread(new)} against {spread(old)}: {ratio(new, old)}",
        )

        for name, memory in WRITES.items():
            writers = [partial(_remember, stack.enter_context(each.connect()), memory) for each in targets]
            new, old = in_turns(queries[: 60 * options.rounds], *writers)
            say(
                f"Remember {name}, embedding included",
                f"{spread(new)} against {spread(old)}: {ratio(new, old)}",
            )


def _remember(post: Post, memory: Callable[[str], Json], text: str) -> float:
    return post("/memories", memory(text))


@contextmanager
def slow_senders(noisy: Target) -> Iterator[None]:
    """Each sends one more byte of its body every second."""
    with ExitStack() as stack:
        senders = [stack.enter_context(slow_sender(noisy.server.url, noisy.key)) for _ in range(SLOW_SENDERS)]

        def drip(stop: threading.Event) -> None:
            for sender in itertools.cycle(senders):
                if stop.wait(1 / len(senders)):
                    return
                sender.sendall(b" ")

        with running(drip, name="drip"):
            yield
        _require_connected(noisy, senders)


@contextmanager
def paused_exports(noisy: Target) -> Iterator[None]:
    with ExitStack() as stack:
        readers = [
            stack.enter_context(paused_reader(noisy.server.url, noisy.key)) for _ in range(PAUSED_EXPORTS)
        ]
        yield
        _require_connected(noisy, readers)


def _require_connected(noisy: Target, clients: list[socket.socket]) -> None:
    served = {each.raddr for each in psutil.Process(noisy.server.process.pid).net_connections()}
    if not all(client.getsockname() in served for client in clients):
        raise RuntimeError(
            "The server let go of some slow clients, so the recalls were not made beside them."
        )


def neighbours(options: argparse.Namespace, queries: list[str]) -> None:
    with filled_store(HERE, sys.executable, options) as store, serving(store) as product:
        noisy = Target(product.server, store.key)
        key = store.run("apikey", "create", "--tenant", "quiet", "--name", "quiet").stdout.strip()
        with product.server.client(key) as client:
            messages = history(conversations.read(options.data), QUIET_MEMORIES, USER)
            Served(product.server, client).store(USER, messages)
        companies: dict[str, Callable[[], AbstractContextManager[None]]] = {
            "alone": nullcontext,
            f"beside {SLOW_SENDERS} slow senders": partial(slow_senders, noisy),
            f"beside {PAUSED_EXPORTS} paused exports": partial(paused_exports, noisy),
        }
        times: dict[str, list[float]] = {name: [] for name in companies}
        with Target(product.server, key).client() as recall:
            in_turns(queries[:30], recall)
            for number in range(options.rounds):
                for name, company in companies.items():
                    with company():
                        times[name] += map(recall, random.Random(number).choices(queries, k=300))
    for name, taken in times.items():
        against_alone = np.percentile(taken, 99) / np.percentile(times["alone"], 99)
        say(f"A quiet tenant's recall {name}", f"{spread(taken, 99)}: {against_alone:.2f} × its p99 alone")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    measures = parser.add_subparsers(required=True)
    for measure in (against, neighbours):
        command = measures.add_parser(measure.__name__)
        command.set_defaults(measure=measure)
        command.add_argument(
            "--postgresql", metavar="URL", help="a server on which to make temporary databases"
        )
        command.add_argument("--memories", type=int, default=10_000)
        command.add_argument("--rounds", type=int, default=5)
        if measure is against:
            command.add_argument("checkout", type=Path)
            command.add_argument(
                "--python", default=sys.executable, help="one with that checkout's dependencies"
            )
    options = parser.parse_args()
    samples = conversations.read(options.data)
    print("| Measure | Result |\n|---|---|")
    options.measure(options, [each.text for sample in samples for each in conversations.questions(sample)])


if __name__ == "__main__":
    main()
