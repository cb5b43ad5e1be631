"""The parameters of a server's calls: those of a search, and the refusal of unknown ones."""

from typing import Annotated, Any, Literal, get_origin

from fastapi.routing import APIRoute
from pydantic import BaseModel, Field
from starlette.requests import Request

from findry.api.request import TEXT_OPTIONS, TextOption, require_known
from findry.errors import UsageError

_CACHE_BUSTER = "_"  # which jQuery adds to an address
_types: dict[str, dict[str, object]] = {}  # of each route's parameters


def search_parameters() -> dict[str, Any]:
    """The type and the default of each search option that a server's callers may set."""
    return {
        name: (_type_of(option), [] if option.repeats else option.default)
        for name, option in TEXT_OPTIONS.items()
        if option.is_remote
    }


def check_parameters(request: Request) -> None:
    """Refuse what FastAPI would drop: an unknown parameter, or a second value for a single one."""
    route, parameters = request.scope["route"], request.query_params
    types = _types.get(route.name) or _types.setdefault(route.name, _parameter_types(route))
    require_known(parameters.keys() - {_CACHE_BUSTER}, types)
    for name in parameters.keys() & types.keys():
        if get_origin(types[name]) is not list and len(parameters.getlist(name)) > 1:
            raise UsageError(f'The option "{name}" takes one value, but is repeated.')


def _type_of(option: TextOption) -> Any:
    value: Any = option.kind
    if option.choices:
        value = Literal[option.choices]
    elif option.kind is int:
        value = Annotated[int, Field(ge=0, le=option.maximum)]
    elif option.kind is str:
        value = Annotated[str, Field(max_length=option.maximum)]
    if option.repeats:
        return Annotated[list[value], Field(max_length=option.repeats, description=option.help)]
    return Annotated[
        value | None if option.default is None else value, Field(description=option.help)
    ]


def _parameter_types(route: APIRoute) -> dict[str, object]:
    types: dict[str, object] = {}
    for parameter in route.dependant.query_params:
        kind = parameter.field_info.annotation
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            types |= {name: field.annotation for name, field in kind.model_fields.items()}
        else:
            types[parameter.name] = kind
    return types
