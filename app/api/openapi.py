"""The OpenAPI description: what FastAPI derives, plus what the middleware and the body reader add to each route."""

from functools import cache
from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.routing import iter_route_contexts

from app import __version__
from app.api.routing import PREFIX, QUERY_FIELDS, ApiRoute
from app.http.replies import PROBLEM_TYPE

_DESCRIPTION = (
    "Paste an OpenCL failure; get the cause, a fix and the other reports of the same bug. "
    "Replies may gain fields. Every error is an RFC 9457 problem whose `detail` names the cause."
)
_TEXT = {"type": "string"}
_PROBLEM = {
    "title": "Problem",
    "description": "Problem details, as in RFC 9457.",
    "type": "object",
    "required": ["type", "title", "status", "detail"],
    "properties": {
        "type": _TEXT,
        "title": _TEXT,
        "status": {"type": "integer"},
        "detail": _TEXT | {"description": "The cause, for a person."},
        "errors": {
            "description": "The fields at fault, where some are.",
            "type": "array",
            "items": {
                "type": "object",
                "required": ["field", "detail"],
                "properties": {"field": _TEXT, "detail": _TEXT},
            },
        },
    },
}
_ERRORS = {
    400: "The body cannot be parsed.",
    401: "A token is needed, or the one given is not valid.",
    403: "The token's role or the edit token does not allow this.",
    404: "There is no such thing, or it is not yours to see.",
    408: "The body stopped arriving.",
    409: "The request clashes with what is stored.",
    413: "Something is past its size limit.",
    415: "The Content-Encoding is not gzip.",
    422: "A field or a parameter cannot be used.",
    429: "Too many requests from this address. See Retry-After.",
    503: "The database is locked, full or out of reach, or the server is busy. See Retry-After.",
}
_PROBE_ERRORS = {"/healthz": [], "/readyz": [503], "/metrics": [401, 429]}


def install(app: FastAPI) -> None:
    """Have `/openapi.json` serve the description, which is made when first asked for."""
    app.openapi = cache(lambda: _describe(app))  # type: ignore[method-assign]


def _describe(app: FastAPI) -> dict[str, Any]:
    routes = [
        route
        for route in iter_route_contexts(app.routes)
        if str(route.path).startswith(PREFIX) or route.path in _PROBE_ERRORS
    ]
    document = get_openapi(title="cltriage", version=__version__, description=_DESCRIPTION, routes=routes)
    components = document["components"]
    _complete_schemas(components["schemas"])
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    components["responses"] = {
        str(status): {"description": text, "content": {PROBLEM_TYPE: {"schema": _ref("schemas", "Problem")}}}
        for status, text in _ERRORS.items()
    }
    document["security"] = [{}, {"token": []}]
    for route in routes:
        for method in route.methods or ():
            operation = document["paths"][route.path][method.lower()]
            statuses = _PROBE_ERRORS[route.path] if route.path in _PROBE_ERRORS else _errors_of(method, operation)
            operation["responses"] |= {str(status): _ref("responses", status) for status in sorted(statuses)}
            if isinstance(route.original_route, ApiRoute) and route.original_route.takes_paste:
                _allow_bare_paste(operation, components["schemas"][route.original_route.body_model.__name__])
    return document


def _complete_schemas(schemas: dict[str, Any]) -> None:
    """A reply has every field, also those with a default. Only requests speak of unknown fields."""
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    for schema in schemas.values():
        if "properties" in schema and "additionalProperties" not in schema:
            schema["required"] = list(schema["properties"])
    schemas["Problem"] = _PROBLEM


def _errors_of(method: str, operation: dict[str, Any]) -> set[int]:
    statuses = {401, 403, 429, 503}
    if "parameters" in operation:
        statuses |= {404, 413, 422}
    if "requestBody" in operation:
        statuses |= {400, 408, 413, 415, 422}
    return statuses if method == "GET" else statuses | {409}


def _allow_bare_paste(operation: dict[str, Any], model: dict[str, Any]) -> None:
    operation["requestBody"]["content"]["text/plain"] = {"schema": _TEXT | {"description": "The log, in any encoding."}}
    parameters = operation.setdefault("parameters", [])
    declared = {parameter["name"] for parameter in parameters}
    for name in QUERY_FIELDS:
        if name in model["properties"] and name not in declared:
            schema = {"type": "boolean"} if name == "private" else _TEXT
            description = f"The field `{name}`, for a body that is only the log."
            parameters.append({"name": name, "in": "query", "schema": schema, "description": description})


def _ref(section: str, name: object) -> dict[str, str]:
    return {"$ref": f"#/components/{section}/{name}"}
