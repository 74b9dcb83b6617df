"""GitHub's published schemas, as githubkit's models: objects that satisfy them, and a check of requests."""

import datetime
import json
import types
import typing

from githubkit_schemas.v2026_03_10 import models
from pydantic import BaseModel

_PLAIN = {str: "x", int: 1, float: 1.0, bool: False, datetime.datetime: "2026-01-01T00:00:00Z", type(None): None}


def shaped(name, values):
    """`values`, filled up with whatever else the schema requires, and checked against it."""
    model = getattr(models, name)
    data = _fill(model, values)
    model.model_validate(data)
    return data


def checked(name, body):
    """A request's JSON body, which must fit the schema and hold no field beyond it."""
    model, data = getattr(models, name), json.loads(body)
    model.model_validate_json(body, strict=True)
    assert set(data) <= set(model.model_fields), f"unknown fields in {sorted(data)}"
    return data


def _fill(kind, given=None):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        if given is None and type(None) in arguments:
            return None
        return _fill(next((item for item in arguments if _is_model(item)), arguments[0]), given)
    if _is_model(kind):
        fields = {field.alias or name: field for name, field in kind.model_fields.items()}
        data = {name: _fill(field.annotation) for name, field in fields.items() if field.is_required()}
        for name, value in (given or {}).items():
            data[name] = _fill(fields[name].annotation, value) if isinstance(value, dict) and name in fields else value
        return data
    if given is not None:
        return given
    if origin is typing.Literal:
        return arguments[0]
    return [] if origin is list else _PLAIN[kind]


def _is_model(kind):
    return isinstance(kind, type) and issubclass(kind, BaseModel)
