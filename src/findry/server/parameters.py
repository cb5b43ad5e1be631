"""Refuses the query parameters of an API call that FastAPI would silently drop."""

from typing import get_origin

from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import Request

from findry.errors import did_you_mean

_CACHE_BUSTER = "_"  # which jQuery adds to an address


def check_parameters(request: Request) -> None:
    """Raise if a parameter is unknown, or is repeated though it takes one value."""
    types, seen = _parameter_types(request.scope["route"]), set()
    for name, _ in request.query_params.multi_items():
        if name not in types and name != _CACHE_BUSTER:
            hint = did_you_mean(name, types) if types else "This call takes none."
            raise HTTPException(422, f'There is no parameter "{name:.60}". {hint}')
        if name in seen and get_origin(types.get(name)) is not list:
            raise HTTPException(422, f'The parameter "{name}" takes one value, but is repeated.')
        seen.add(name)


def _parameter_types(route: APIRoute) -> dict[str, object]:
    types: dict[str, object] = {}
    for parameter in route.dependant.query_params:
        kind = parameter.field_info.annotation
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            types |= {name: field.annotation for name, field in kind.model_fields.items()}
        else:
            types[parameter.name] = kind
    return types
