"""Reads the OpenAPI description into what the API's page lists, so that the page cannot fall behind the routes."""

from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Field:
    """A parameter, or a field of a request's body."""

    name: str
    place: str
    description: str
    required: bool


@dataclass(frozen=True, slots=True)
class Operation:
    """One method on one path."""

    method: str
    path: str
    topic: str
    summary: str
    description: str
    fields: list[Field]


def operations(document: Json) -> list[Operation]:
    """Every operation, in the description's order."""
    return [
        Operation(
            method=method.upper(),
            path=path,
            topic=operation.get("tags", ["service"])[0].capitalize(),
            summary=operation.get("summary", ""),
            description=operation.get("description", ""),
            fields=_body_fields(operation, document) + _parameters(operation),
        )
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    ]


def _parameters(operation: Json) -> list[Field]:
    return [
        Field(each["name"], each["in"], each.get("description", ""), each.get("required", False))
        for each in operation.get("parameters", [])
        if each["in"] != "path"
    ]


def _body_fields(operation: Json, document: Json) -> list[Field]:
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema", {})
    reference = next((each["$ref"] for each in body.get("anyOf", [body]) if "$ref" in each), "")
    schema = document["components"]["schemas"].get(reference.rpartition("/")[2], {})
    return [
        Field(name, "JSON", field.get("description", ""), name in schema.get("required", []))
        for name, field in schema.get("properties", {}).items()
    ]
