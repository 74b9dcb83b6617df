"""What every API route shares: the prefix, how its body is read, and the errors that it documents."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import Headers

from app.api import payloads
from app.api.inputs import Paste
from app.api.outputs import Output
from app.http.problems import Problem
from app.http.request_state import base_url
from app.services.reports import privacy

PREFIX = "/api/v1"
QUERY_FIELDS = ("options", "title", "url", "project", "private")
"""Fields of a report that may come in the query, for a body that is only the log."""
_JSON = Headers({"content-type": "application/json"})
_O = TypeVar("_O", bound=Output)


def api_router(tag: str) -> APIRouter:
    """A router for one area. An operation's id is its function's name."""
    return APIRouter(
        prefix=PREFIX, tags=[tag], route_class=ApiRoute, generate_unique_id_function=lambda route: route.name
    )


def shown(model: type[_O], view: object, request: Request) -> _O:
    """A service's view as a reply, with its paths made absolute."""
    return model.model_validate(view, context=base_url(request))


class ApiRoute(APIRoute):
    """Reads the body itself, under limits and in any encoding, then lets FastAPI check it against the model."""

    @property
    def body_model(self) -> Any:
        """The model of the request's body, if it has one."""
        return self.body_field.field_info.annotation if self.body_field else None

    @property
    def takes_paste(self) -> bool:
        """Whether the body may be a bare log."""
        return isinstance(self.body_model, type) and issubclass(self.body_model, Paste)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle
        read = _read_paste if self.takes_paste else payloads.read_json

        async def read_and_handle(request: Request) -> Response:
            query = request.query_params
            if not self.takes_paste and ("private" in query or privacy.other_field(query)):
                raise Problem(422, "This request takes `private` only in its JSON body, not in the query.")
            value = await read(request)
            if not isinstance(value, dict | None):
                raise Problem(422, "The body must be a JSON object.")
            return await handle(_Parsed(request, value))

        return read_and_handle


async def _read_paste(request: Request) -> Any:
    fields = await payloads.read_report(request)
    if not (isinstance(fields, dict) and request.scope["query_string"]):
        return fields
    # An unknown parameter is passed on for the model to refuse, so that `?privat=true` publishes nothing.
    for name, value in request.query_params.multi_items():
        if privacy.in_parameter(value):
            raise Problem(422, f"`private` is part of the value of `{name[:40]}`. Join a query's fields with `&`.")
        if fields.get(name) is None:
            fields[name] = value
        elif str(fields[name]).lower() != value.lower():
            raise Problem(422, "A field has one value in the query and another elsewhere. Give it once.")
    return fields


class _Parsed(Request):
    """A request whose body has been read already and is JSON, as far as FastAPI can tell."""

    def __init__(self, request: Request, value: dict[str, Any] | None) -> None:
        super().__init__(request.scope)
        self._value = value
        self._headers = Headers(raw=[*_JSON.raw, *request.scope["headers"]])

    async def body(self) -> bytes:
        return b"" if self._value is None else b"{}"

    async def json(self) -> Any:
        return self._value
