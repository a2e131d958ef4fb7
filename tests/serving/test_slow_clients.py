"""Clients that send slowly, or stop reading, hold no thread and are timed out."""

import json
import re
import select
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPResponse, IncompleteRead
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import pytest

from benchmarks.server import wait_until
from benchmarks.slow_clients import begin, connect, paused_reader, slow_sender
from memory_project.serving.bridge import THREADS, THREADS_FOR_ONE_KEY
from memory_project.serving.connections import CONNECTIONS
from memory_project.serving.workers import allow_open_files
from memory_project.threads import MOST_IN_LINE
from tests.client import body, json_of, ok
from tests.processes import health

pytestmark = pytest.mark.slow

DOORS = ["/api/v1/memories", "/mcp", "/v3/memories/add/"]
LONG_ANSWERS = ["/api/v1/export?user_id=big", "/api/v1/memories?user_id=big"]
MEMORIES = 20
STAFF = """
from django.contrib.auth.models import User
from django.test import Client

client = Client()
client.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")
print(client.session.session_key)
"""


@pytest.fixture(scope="module")
def shared_store(new_store):
    with new_store() as store:
        yield store


@contextmanager
def site_of(store, timeout):
    with (
        store.serve("--no-tasks", MEMORIST_CLIENT_TIMEOUT=timeout) as server,
        server.client(store.key) as api,
    ):
        yield SimpleNamespace(server=server, url=server.url, key=store.key, api=api, store=store)
    assert "Traceback" not in server.output


@pytest.fixture(scope="module")
def site(shared_store):
    """No client is timed out while these tests run, so none of them passes thanks to that."""
    with site_of(shared_store, "600") as site:
        memories = [
            body(user_id="big", content=f"Note {n}", metadata=json_of(200_000)) for n in range(MEMORIES)
        ]
        ok(site.api.post("/memories/batch", json={"memories": memories}))
        yield site


@pytest.fixture(scope="module")
def impatient(site):
    with site_of(site.store, "2") as impatient:
        yield impatient


@pytest.fixture
def keep():
    """Closes a connection when the test ends."""
    with ExitStack() as stack:
        yield stack.enter_context


def answer_on(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response


def assert_serves(site):
    assert health(site.server)["status"] == "ok"
    ok(site.api.post("/memories", json=body()))
    assert ok(site.api.post("/recall", json={"user_id": "ann", "query": "refunds"}))["results"]


def is_closed(connection):
    with suppress(ConnectionError):
        return connection.recv(1) == b""
    return True


def test_slow_senders_stall_nobody_and_can_still_finish(site, keep):
    senders = [keep(slow_sender(site.url, site.key, path)) for path in DOORS for _ in range(THREADS + 1)]
    for _ in range(THREADS + 1):
        keep(slow_sender(site.url, None, "/admin/login/"))

    assert_serves(site)

    senders[0].sendall(json.dumps(body(content="At last"))[1:].encode().ljust(49_999))
    assert json.load(answer_on(senders[0]))["content"] == "At last"


@pytest.mark.parametrize("path", LONG_ANSWERS)
def test_paused_readers_stall_nobody_and_can_still_finish(site, keep, path):
    readers = [keep(paused_reader(site.url, site.key, path)) for _ in range(THREADS + 1)]

    assert_serves(site)

    assert answer_on(readers[0]).read() == site.api.get(site.url + path).content


def tool_call(name, **arguments):
    return {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": name, "arguments": arguments},
    }


def post(site, path, content):
    text = json.dumps(content).encode()
    headers = "Accept: application/json", "Content-Type: application/json", f"Content-Length: {len(text)}"
    return begin(site.url, f"POST {path}", site.key, *headers, body=text)


def test_one_keys_waiting_writes_leave_threads_for_other_keys(site, keep, postgresql_url):
    if postgresql_url:
        pytest.skip("It holds SQLite's write lock. The threads are the same on PostgreSQL.")
    other = keep(site.server.client(site.store.run("apikey", "create", "--name", "other").stdout.strip()))
    fact = tool_call("remember_fact", subject="Ann", predicate="likes", object_value="tea", on_conflict="add")

    def read_at_both_doors():
        ok(other.get("/statistics?user_id=ann"))
        assert "result" in ok(other.post(f"{site.url}/mcp", json=tool_call("recall", query="tea")))

    read_at_both_doors()
    with closing(sqlite3.connect(site.store.home / "db.sqlite3", timeout=60)) as database:
        database.execute("BEGIN IMMEDIATE")
        writes = [("/api/v1/memories", body()), ("/mcp", fact)] * 2 * THREADS
        writers = [keep(post(site, *write)) for write in writes]

        assert health(site.server)["status"] == "ok"
        read_at_both_doors()
        assert select.select(writers, [], [], 0)[0] == []

    assert {answer_on(writer).status for writer in writers} <= {200, 201}


def test_one_keys_waiting_writes_leave_connections_for_other_keys(site, keep, postgresql_url):
    if postgresql_url:
        pytest.skip("It holds SQLite's write lock. The line is the same on PostgreSQL.")
    allow_open_files()
    key = site.store.run("apikey", "create", "--name", "latecomer").stdout.strip()
    admitted = MOST_IN_LINE + THREADS_FOR_ONE_KEY

    with closing(sqlite3.connect(site.store.home / "db.sqlite3", timeout=60)) as database:
        database.execute("BEGIN IMMEDIATE")
        writers = [keep(post(site, "/api/v1/memories", body())) for _ in range(admitted)]
        assert health(site.server)["status"] == "ok"  # by now the server has read them all
        refusals = [
            answer_on(keep(post(site, "/api/v1/memories", body()))) for _ in range(CONNECTIONS - MOST_IN_LINE)
        ]

        assert {(each.status, each.headers["Retry-After"]) for each in refusals} == {(429, "2")}
        assert health(site.server)["status"] == "ok"
        other = keep(site.server.client(key))
        with ThreadPoolExecutor(30) as pool:
            reads = pool.map(other.get, ["/statistics?user_id=ann"] * 90)
            assert {each.status_code for each in reads} == {200}

    assert {answer_on(writer).status for writer in writers} <= {200, 201}


def test_paused_readers_at_mcp_do_not_keep_their_keys_turns(site, keep):
    # An answer repeats the request's id, which makes it long.
    long = {"jsonrpc": "2.0", "id": "x" * 2**20, "method": "ping"}

    answers = [answer_on(keep(post(site, "/mcp", long))) for _ in range(THREADS)]

    assert [json.load(answer)["id"] for answer in answers] == [long["id"]] * THREADS


@pytest.mark.parametrize("path", DOORS)
@pytest.mark.parametrize("key", [None, "mem_wrong"])
@pytest.mark.parametrize(
    "framing", ["Content-Length: 9", "Content-Length: 9000000", "Transfer-Encoding: chunked"]
)
def test_without_a_valid_key_the_refusal_does_not_wait_for_the_body(site, keep, path, key, framing):
    response = answer_on(keep(begin(site.url, f"POST {path}", key, framing)))

    assert (response.status, response.headers["Connection"]) == (401, "close")
    assert b"API key" in response.read()


@pytest.mark.parametrize(("valid", "first"), [(True, b"HTTP/1.1 100"), (False, b"HTTP/1.1 401")])
def test_only_a_valid_key_is_told_to_continue(site, keep, valid, first):
    headers = "Content-Length: 9", "Expect: 100-continue"

    assert keep(begin(site.url, "POST /mcp", site.key if valid else "wrong", *headers)).recv(12) == first


@pytest.mark.parametrize("path", ["/api/v1/memories", "/admin/import/", "/health"])
def test_unfinished_bodies_of_strangers_are_not_kept(site, keep, path):
    process, chunk = psutil.Process(site.server.process.pid), b"%x\r\n%s\r\n" % (8 * 2**20, b" " * 8 * 2**20)
    assert_serves(site)
    before = process.memory_info().rss

    for _ in range(20):
        with suppress(ConnectionError):
            keep(begin(site.url, f"POST {path}", None, "Transfer-Encoding: chunked", body=chunk))

    assert process.memory_info().rss - before < 40 * 2**20
    if psutil.LINUX:
        assert bytes_in_temporary_files(process) < 2**20


def bytes_in_temporary_files(process):
    total = 0
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            total += link.stat().st_size if link.stat().st_nlink == 0 else 0
    return total


def test_staff_can_upload_more_than_the_api_takes_and_others_are_sent_to_sign_in(site):
    session = site.store.run("shell", "--no-imports", "--command", STAFF).stdout.strip()
    with httpx.Client(base_url=site.url, cookies={"memorist_session": session}, trust_env=False) as browser:
        page = browser.get("/admin/import/", timeout=120).text
        form = {
            "csrfmiddlewaretoken": re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page)[1],
            "tenant": re.search(r'name="tenant".*?<option value="(\w+)"', page, re.DOTALL)[1],
            "confirm": "1",
        }
        files = {"padding": ("b", b" " * 17 * 2**20), "file": ("a.csv", b"user_id,content\ncy,Likes tea\n")}

        def upload():
            referer = {"Referer": f"{site.url}/admin/import/"}
            return browser.post("/admin/import/", data=form, files=files, headers=referer, timeout=120)

        assert upload().status_code == 200
        assert ok(site.api.get("/statistics?user_id=cy"))["total_memories"] == 1
        del browser.cookies["memorist_session"]
        assert re.match(r"/admin/login/\?next=.*act%3Dimport", upload().headers["Location"])


@pytest.mark.parametrize(
    "header",
    [b"X-Long: " + b"a" * 2**20, b"X-Long: " + b"a" * 2**17 + b"\r\n\r\n", b"A: b\r\n" * 300],
    ids=["endless", "long", "many"],
)
def test_headers_past_the_limits_are_refused(site, keep, header):
    connection = keep(connect(site.url))

    with suppress(ConnectionError):
        connection.sendall(b"GET /health HTTP/1.1\r\n" + header)

    assert connection.recv(12) == b"HTTP/1.1 400"


def test_a_few_requests_may_be_pipelined_but_not_thousands(site, keep):
    def answers_to(count):
        connection, received = keep(connect(site.url)), b""
        request = b"GET /health HTTP/1.1\r\nHost: localhost\r\n"
        connection.sendall((request + b"\r\n") * (count - 1) + request + b"Connection: close\r\n\r\n")
        with suppress(ConnectionError):
            while more := connection.recv(2**16):
                received += more
        return received.count(b"HTTP/1.1 200")

    assert answers_to(5) == 5
    assert answers_to(1000) < 1000


def test_idle_connections_make_way_for_a_new_one(site, keep):
    allow_open_files()
    idle = [keep(connect(site.url)) for _ in range(CONNECTIONS + 10)]

    assert health(site.server)["status"] == "ok"
    assert is_closed(idle[0])


def test_silent_clients_are_timed_out(impatient, keep):
    senders = [keep(slow_sender(impatient.url, impatient.key, path)) for path in DOORS]
    mute, halfway = keep(connect(impatient.url)), keep(connect(impatient.url))
    halfway.sendall(b"GET /health HTTP/1.1\r\nHost:")

    for response in map(answer_on, senders):
        assert (response.status, b"too slowly" in response.read()) == (408, True)
    assert is_closed(mute)
    assert is_closed(halfway)


def test_a_byte_now_and_then_does_not_keep_a_request_alive(impatient, keep):
    sender = keep(slow_sender(impatient.url, impatient.key))

    for _ in range(300):
        if select.select([sender], [], [], 0.2)[0]:
            break
        sender.sendall(b" ")

    assert select.select([sender], [], [], 0)[0]
    assert answer_on(sender).status == 408


def test_paused_readers_are_cut_off_and_can_tell(impatient, keep):
    process = psutil.Process(impatient.server.process.pid)
    readers = [keep(paused_reader(impatient.url, impatient.key, path)) for path in LONG_ANSWERS]
    addresses = {reader.getsockname() for reader in readers}

    wait_until(lambda: not addresses & {each.raddr for each in process.net_connections()})

    for reader in readers:
        with pytest.raises((IncompleteRead, ConnectionError)):
            answer_on(reader).read()


def test_a_steady_reader_may_take_longer_than_the_timeout(impatient, keep):
    response = answer_on(keep(paused_reader(impatient.url, impatient.key)))

    for _ in range(15):
        response.read(256 * 1024)
        time.sleep(0.2)

    assert response.read().endswith(b'{"kind":"end"}\n')


def test_a_shutdown_does_not_wait_for_slow_clients(site, keep):
    with site_of(site.store, "600") as stopping:
        keep(slow_sender(stopping.url, site.key))
        keep(paused_reader(stopping.url, site.key))

        assert stopping.server.stop() == 0

    assert "ERROR" not in stopping.server.output
