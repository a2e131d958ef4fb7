"""The costliest legal requests that are known, and the stored data that makes them so."""

import json
import random
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import count
from string import ascii_lowercase
from typing import NamedTuple

import httpx

from benchmarks.conversations import Json
from memories import limits

API = "/api/v1"
ROOM = limits.REQUEST_BYTES - 100_000
FACT = {"memory_type": "factual", "subject": "Ann", "predicate": "lives in"}


class Call(NamedTuple):
    method: str
    path: str
    body: bytes = b""
    # 413 for a request that is within every limit on its own size, and is refused for what it would write.
    refused: bool = False


def encoded(body: object) -> bytes:
    return json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode()


def get(path: str) -> Call:
    return Call("GET", path)


def post(path: str, *, refused: bool = False, **body: object) -> Call:
    return Call("POST", path, encoded(body), refused)


def batch(user: str, memories: Iterable[Json], *, refused: bool = False) -> Call:
    return post(f"{API}/memories/batch", refused=refused, memories=[m | {"user_id": user} for m in memories])


def tool(name: str, **arguments: object) -> Call:
    return post(
        "/mcp", jsonrpc="2.0", id=1, method="tools/call", params={"name": name, "arguments": arguments}
    )


def note(content: str, **fields: object) -> Json:
    return {"memory_type": "semantic", "content": content, **fields}


class Data:
    """Each property stores one user's memories when it is first read. `scale` is of their number."""

    def __init__(self, client: httpx.Client, scale: float) -> None:
        self.client, self.scale = client, scale
        self._random = random.Random(0)
        self._words = ["".join(self._random.choices(ascii_lowercase, k=6)) for _ in range(5_000)]
        self._users = count()

    def some(self, number: int) -> range:
        return range(self.size(number))

    def size(self, number: int) -> int:
        return max(int(number * self.scale), 1)

    def new_user(self) -> str:
        return f"user-{self.scale}-{next(self._users)}"

    def prose(self, length: int) -> str:
        words = self._random.choices(self._words, k=length // 7 + 1)
        sentences = (" ".join(words[at : at + 12]) for at in range(0, len(words), 12))
        return ("kayak " + ". ".join(sentences))[:length]

    def han(self, length: int) -> str:
        return "".join(map(chr, self._random.choices(range(0x4E00, 0x5A00), k=length)))

    def store(self, memories: Iterable[Json], *, user: str = "", at_once: int = limits.BATCH) -> Json:
        """Answers with the first."""
        user, waiting, answers = user or self.new_user(), list(memories), []
        for start in range(0, len(waiting), at_once):
            answers.append(self.send(batch(user, waiting[start : start + at_once])).json()["memories"][0])
        first: Json = answers[0]
        return first

    def send(self, call: Call) -> httpx.Response:
        return self.client.request(call.method, call.path, content=call.body).raise_for_status()

    @cached_property
    def heavy(self) -> Json:
        """One emoji makes Python give four bytes to each character."""
        return {"text": "\N{GRINNING FACE}" + "x" * 250_000}

    @cached_property
    def dense(self) -> Json:
        """It takes thirty times its size once parsed."""
        return {"lists": [[[]]] * 50_000}

    @cached_property
    def large_notes(self) -> str:
        fields = {"metadata": self.heavy, "quote": "q" * limits.CONTENT, "pinned": True}
        notes = (note(self.prose(2_000), external_id=str(n), **fields) for n in self.some(1_000))
        return str(self.store(notes, at_once=40)["user_id"])

    @cached_property
    def long_notes(self) -> str:
        notes = (note(self.prose(limits.CONTENT), metadata=self.dense, pinned=True) for _ in self.some(100))
        return str(self.store(notes, at_once=10)["user_id"])

    @cached_property
    def huge_numbers(self) -> str:
        """Written out in full, as PostgreSQL's `jsonb` would, they take fifty times the room."""
        notes = (note(f"kayak {n}", metadata={"v": [1e300] * 36_000}) for n in self.some(100))
        return str(self.store(notes, at_once=10)["user_id"])

    @cached_property
    def heavy_fact(self) -> Json:
        values = ({**FACT, "object_value": f"City {n}"} for n in self.some(1_000))
        fact = self.store([{**FACT, "object_value": "Paris", "metadata": self.heavy}])
        return self.store(values, user=fact["user_id"], at_once=100)

    @cached_property
    def revised_fact(self) -> Json:
        minutes = (f"2020-01-{1 + n // 1440:02}T{n // 60 % 24:02}:{n % 60:02}" for n in self.some(10_000))
        return self.store(
            {**FACT, "object_value": f"City {n}", "valid_from": at} for n, at in enumerate(minutes)
        )

    def likes(self, number: int) -> list[Json]:
        fact = {**FACT, "predicate": "likes", "on_conflict": "add"}
        return [{**fact, "object_value": f"tea {self._random.random()}"} for _ in range(number)]

    @cached_property
    def many_values(self) -> str:
        return str(self.store(self.likes(self.size(3_000)))["user_id"])

    @cached_property
    def crowd(self) -> str:
        texts = (self.prose(100) for _ in self.some(50_000))
        episodes = ({"memory_type": "episodic", "content": text, "metadata": {"a": text}} for text in texts)
        return str(self.store(episodes)["user_id"])

    @cached_property
    def tasks(self) -> str:
        task = {"memory_type": "working", "task_id": "t", "task_context": self.heavy, "ttl_seconds": 86_400}
        return str(
            self.store(({**task, "content": f"Step {n}"} for n in self.some(800)), at_once=50)["user_id"]
        )

    @cached_property
    def procedures(self) -> str:
        """Each needs the one before it."""
        start = self._random.getrandbits(32)
        ids = [f"{start:08x}-0000-0000-0000-{n:012}" for n in self.some(5_000)]
        procedure = {"memory_type": "procedural", "content": "Do it", "steps": ["Start"]}
        chain = ({**procedure, "id": id, "prerequisites": [ids[n - 1]]} for n, id in enumerate(ids))
        return str(self.store(chain)["user_id"])

    def purging(self) -> Call:
        user = self.new_user()
        first = self.store((note(self.prose(50_000), external_id="a") for _ in self.some(30)), user=user)
        self.send(post(f"{API}/extractions", user_id=user, dialog_content=self.prose(5_000)))
        return post(f"{API}/memories/{first['id']}/purge", user_id=user)

    def withdrawing(self) -> Call:
        message = {"memory_type": "session", "session_id": "chat", "content": "Hello"}
        user = self.store(message for _ in self.some(2_000))["user_id"]
        return post(f"{API}/sessions/chat/withdraw", user_id=user)


def messages(data: Data, number: int) -> list[Json]:
    return [{"role": "user", "content": f"I like tea{n}."} for n in data.some(number)]


def chinese(data: Data) -> list[Json]:
    return [note(data.han(limits.CONTENT)) for _ in data.some(ROOM // 300_100)]


def context(user: str, query: str | None = None) -> Call:
    return post(f"{API}/context", user_id=user, max_tokens=limits.CONTEXT_TOKENS, query=query)


def any_of(data: Data, condition: Callable[[Json], Json]) -> Call:
    either = [condition({"icontains": f"absent {n}"}) for n in range(90)]
    return post("/v3/memories/", filters={"user_id": data.crowd, "OR": either})


def about(fact: Json, path: str = "") -> str:
    return f"{API}/memories/{fact['id']}{path}?user_id={fact['user_id']}"


# Each makes a request, after storing what it needs. It is called anew for each time that one is sent.
CASES: dict[str, Callable[[Data], Call]] = {
    "A note of 100,000 combining marks": lambda data: batch(
        data.new_user(), [note("a" + "\u0301\u0316" * data.size(49_999))]
    ),
    "A batch of 16 MiB of prose": lambda data: batch(
        data.new_user(), (note(data.prose(limits.CONTENT)) for _ in data.some(ROOM // 100_100))
    ),
    "A batch of 16 MiB of Chinese": lambda data: batch(data.new_user(), chinese(data)),
    "A batch of 500,000 ligatures that each stand for four words": lambda data: batch(
        data.new_user(), (note(f"{n}" + "\ufdfa" * 99_990) for n in data.some(5))
    ),
    "A batch of nearly two million JSON arrays": lambda data: batch(
        data.new_user(), (note(str(n), metadata=data.dense) for n in data.some(13))
    ),
    "A batch for 1,000 users": lambda data: post(
        f"{API}/memories/batch", memories=[note("Hello", user_id=data.new_user()) for _ in data.some(1_000)]
    ),
    "1,000 new values for a fact with 250 KB of metadata": lambda data: batch(
        data.heavy_fact["user_id"], ({**FACT, "object_value": str(n)} for n in range(1_000)), refused=True
    ),
    "1,000 changes to notes of 350 KB": lambda data: batch(
        data.large_notes,
        (note("New", external_id=str(n)) for n in data.some(1_000)),
        refused=data.scale > 0.12,
    ),
    "100 changes to them, which is nearly the most that a request may write": lambda data: batch(
        data.large_notes, (note(data.prose(100), external_id=str(n)) for n in data.some(100))
    ),
    "Mem0's add of 450 messages with 40 KB of metadata": lambda data: post(
        "/v3/memories/add/",
        user_id=data.new_user(),
        messages=messages(data, 450),
        metadata={"a": "x" * 40_000},
    ),
    "An extraction of 100,000 characters": lambda data: post(
        f"{API}/extractions", user_id=data.new_user(), dialog_content=messages(data, 2_000)
    ),
    "An extraction of 1,000 likes beside 3,000 stored": lambda data: post(
        f"{API}/extractions",
        user_id=data.many_values,
        dialog_content="\n".join(f"Ann: I like {data.prose(12)[6:]}." for _ in data.some(1_000)),
    ),
    "20 backdated values for a fact with 10,000 revisions": lambda data: batch(
        data.revised_fact["user_id"],
        ({**FACT, "object_value": data.new_user(), "valid_from": f"{1990 + n}-01-01"} for n in range(20)),
    ),
    "That fact as of a date": lambda data: get(about(data.revised_fact) + "&as_of=2020-01-01T00:30"),
    "A recall of its past values": lambda data: post(
        f"{API}/recall", user_id=data.revised_fact["user_id"], query="Where did Ann use to live?", limit=100
    ),
    "One more value for a predicate with 3,000": lambda data: batch(data.many_values, data.likes(1)),
    "1,000 more values for it": lambda data: batch(data.many_values, data.likes(data.size(1_000))),
    "The history of a fact with 250 KB in 1,000 revisions": lambda data: get(
        about(data.heavy_fact, "/history")
    ),
    "Mem0's history of it": lambda data: get(f"/v1/memories/{data.heavy_fact['id']}/history/"),
    "An export of it": lambda data: get(f"{API}/export?user_id={data.heavy_fact['user_id']}"),
    "A list of 1,000 notes of 350 KB": lambda data: get(
        f"{API}/memories?limit=1000&user_id={data.large_notes}"
    ),
    "A profile of them": lambda data: get(
        f"{API}/profile?max_tokens={limits.CONTEXT_TOKENS}&user_id={data.large_notes}"
    ),
    "A recall of 100 long notes with dense metadata": lambda data: post(
        f"{API}/recall", user_id=data.long_notes, query="kayak", limit=100
    ),
    "A spreadsheet of them": lambda data: get(f"{API}/export?format=csv&user_id={data.long_notes}"),
    "Mem0's search for them": lambda data: post(
        "/v3/memories/search/", filters={"user_id": data.long_notes}, query="kayak", top_k=100, threshold=0.0
    ),
    "A context of a million tokens from them": lambda data: context(data.long_notes, query="kayak"),
    "A recall of 100 notes that each hold 36,000 huge numbers": lambda data: post(
        f"{API}/recall", user_id=data.huge_numbers, query="kayak", limit=100
    ),
    "A context of a million tokens from 800 large tasks": lambda data: context(data.tasks),
    "A first recall among 16 MiB of Chinese": lambda data: post(
        f"{API}/recall",
        user_id=data.store(chinese(data), at_once=20)["user_id"],
        query=data.han(2_000),
        limit=100,
    ),
    "A first recall among 50,000, by 8,000 characters": lambda data: post(
        f"{API}/recall", user_id=data.crowd, query=data.prose(data.size(limits.QUERY)), limit=100
    ),
    "Mem0's get_all among them with 90 icontains": lambda data: any_of(data, lambda test: {"keywords": test}),
    "The same on metadata": lambda data: any_of(data, lambda test: {"metadata": {"a": test}}),
    "A list of 1,000 procedures from a chain of 5,000": lambda data: get(
        f"{API}/memories?limit=1000&user_id={data.procedures}"
    ),
    "A purge of a long note with 30 revisions": Data.purging,
    "A withdrawal of 2,000 messages": Data.withdrawing,
    "MCP's remember of 1,000 notes of 2 KB": lambda data: tool(
        "remember",
        user_id=data.new_user(),
        memories=[{"type": "tech", "title": str(n), "content": data.prose(2_000)} for n in data.some(1_000)],
    ),
    "MCP's recall of 100 long notes": lambda data: tool(
        "recall", user_id=data.long_notes, query="kayak", limit=100
    ),
    "MCP's context of a million tokens": lambda data: tool(
        "context", user_id=data.large_notes, query="kayak", max_tokens=limits.CONTEXT_TOKENS
    ),
}
