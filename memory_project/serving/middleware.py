"""What wraps every request: an id, a log line, metrics, and its turn beside costly requests."""

import asyncio
import logging
import re
import secrets
import time
from collections.abc import Callable
from http import HTTPMethod

from django.http import HttpRequest, HttpResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memories.courtesy import answering
from memory_project import monitoring
from memory_project.logs import RequestNote, current_request

logger = logging.getLogger("memory_project.requests")

USABLE_ID = re.compile(rb"[\w.-]{1,64}")
# Asked for every few seconds by machines, or by the dozen for one page.
QUIET_ROUTES = {"/health", "/metrics", "/static"}


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = dict(scope["headers"]).get(b"x-request-id", b"")
        note = RequestNote(given.decode() if USABLE_ID.fullmatch(given) else secrets.token_hex(8))
        if (top := "/" + scope["path"][1:].partition("/")[0]) in ("/health", "/mcp", "/static"):
            note.route = top
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER"
        started = time.perf_counter()

        async def send_with_id(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", []), (b"x-request-id", note.id.encode())]
                _record(method, note.route, message["status"], time.perf_counter() - started)
            await send(message)

        token = current_request.set(note)
        try:
            with answering():
                await self.app(scope, receive, send_with_id)
        finally:
            current_request.reset(token)


def _record(method: str, route: str, status: int, seconds: float) -> None:
    monitoring.REQUESTS.labels(method, route, status).inc()
    monitoring.DURATION.labels(route).observe(seconds)
    if route not in QUIET_ROUTES or status >= 400:
        # After the answer has gone out.
        asyncio.get_running_loop().call_soon(
            logger.info, "%s %s %s %.1f ms", method, route, status, seconds * 1000
        )


def route_middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    """Only Django knows which of its routes matched."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if (note := current_request.get()) and request.resolver_match:
            note.route = f"/{request.resolver_match.route}"
        return response

    return middleware
