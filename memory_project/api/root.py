"""The API as a whole: its routers, and what holds for every route."""

from collections.abc import Callable
from functools import wraps
from typing import Any, get_origin

from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest
from ninja import NinjaAPI, Swagger
from ninja.errors import HttpError, ValidationError
from ninja.parser import Parser

from memories.api import keys, memories, privacy, recall, recall_log, tenant
from memories.errors import Invalid, MemoristError
from memories.quota import check_body
from memories.schemas.validation import explain
from memories.text.json_text import parse_json
from memories.types import REGISTRY
from memory_project import __version__
from memory_project.api import errors
from memory_project.transfer.api import router as export_router
from sessions_app.api import context, extractions, scopes, sessions

DESCRIPTION = """\
Store and recall an agent's memories. Send `Authorization: Bearer KEY`.

`user_id` goes in the body of a POST, and in the query string otherwise; a key that is bound to a user \
supplies it. Times are ISO 8601. Answers may gain fields and enum values in later releases.
"""


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        check_body(request.body)
        try:
            return parse_json(request.body)
        except RecursionError:
            raise Invalid("the body is nested too deeply") from None
        except ValueError as error:
            raise Invalid(f"the body is not valid JSON: {error}") from None


class MemoristAPI(NinjaAPI):
    def __init__(self, **options: Any) -> None:
        super().__init__(parser=JsonParser(), **options)
        self.add_decorator(name_operation, mode="view")
        self.add_decorator(refuse_stray_parameters)
        for kind in (
            MemoristError,
            HttpError,
            OperationalError,
            InterfaceError,
            RequestDataTooBig,
            TooManyFieldsSent,
        ):
            self.add_exception_handler(kind, errors.handle)

    def validation_error_from_error_contexts(self, error_contexts: list[Any]) -> ValidationError:
        error = error_contexts[0].pydantic_validation_error.errors()[0]
        # A location starts with the view's argument, and names the branch that it took in a union of types.
        argument, *inside = error["loc"]
        location = [
            part
            for before, part in zip([0, *inside], inside, strict=False)
            if not (isinstance(before, int) and part in REGISTRY)
        ]
        raise explain(error, location or ([] if argument == "body" else [argument]))


def name_operation(run: Any) -> Callable[..., Any]:
    """Errors say which operation failed, even those raised before its view runs."""
    name = run.__self__.view_func.__name__

    @wraps(run)
    def named(request: HttpRequest, **path: Any) -> Any:
        request.META[errors.OPERATION] = name
        return run(request, **path)

    return named


def refuse_stray_parameters(view: Callable[..., Any]) -> Callable[..., Any]:
    """A misspelled filter must not widen an answer. Views take their query string as one `query` model."""

    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> Any:
        known = type(arguments["query"]).model_fields if "query" in arguments else {}
        for name, values in request.GET.lists():
            if name not in known:
                raise Invalid(f"{name} is not a query parameter of this route", field=name, value=values[0])
            if len(values) > 1 and get_origin(known[name].annotation) is not list:
                raise Invalid(f"{name} is given more than once", field=name, value=values)
        return view(request, **arguments)

    return checked


api = MemoristAPI(
    title="Memorist",
    version=__version__,
    description=DESCRIPTION,
    urls_namespace="api",
    # Without a validatorUrl of None, Swagger UI loads a badge from its makers' site.
    docs=Swagger(settings={"validatorUrl": None}),
)

for router in (
    memories.router,
    recall.router,
    recall_log.router,
    context.router,
    sessions.router,
    scopes.router,
    extractions.router,
    privacy.router,
    tenant.router,
    keys.router,
    export_router,
):
    api.add_router("", router)
