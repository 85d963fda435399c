"""Checks a public function's arguments against its annotations."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Collection, Mapping
from functools import cache, wraps
from numbers import Integral, Real
from pathlib import Path
from types import UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    ParamSpec,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from ..errors import InputError
from ..i18n import listing, tr

P = ParamSpec("P")
T = TypeVar("T")


class Between(NamedTuple):
    least: float
    most: float


Metres = Annotated[float, Between(1, 100_000)]
Level = Annotated[float, Between(1e-6, 0.5)]
Names = str | Collection[str]
"""One field, or several."""

_ACCEPTED: dict[Any, Any] = {
    float: Real, int: Integral, bool: bool | np.bool_, Path: os.PathLike,
}  # fmt: skip


def checked(function: Callable[P, T]) -> Callable[P, T]:
    signature = inspect.signature(function)
    hints = cache(lambda: get_type_hints(function, include_extras=True))

    @wraps(function)
    def call(*positional: P.args, **named: P.kwargs) -> T:
        try:
            given = signature.bind(*positional, **named).arguments
        except TypeError as error:
            message = tr(
                "{function}: {reason}. It takes {arguments}.",
                function=function.__name__,
                reason=error,
                arguments=listing(signature.parameters, most=40),
            )
            raise InputError(message) from None
        for name, value in given.items():
            if not _fits(value, hint := hints().get(name, Any)):
                is_plain = isinstance(value, str | Real | None)
                raise InputError(
                    tr(
                        "{function}: “{argument}” must be {kind}, and not {value}.",
                        function=function.__name__,
                        argument=name,
                        kind=_described(hint),
                        value=repr(value)[:60] if is_plain else type(value).__name__,
                    )
                )
        return function(*positional, **named)

    return call


def as_list(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _fits(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if hint is Any:
        return True
    if origin in (Union, UnionType):
        return any(_fits(value, part) for part in parts)
    if origin is Annotated:
        return _fits(value, parts[0]) and bool(parts[1].least <= value <= parts[1].most)
    if origin is Literal:
        return isinstance(value, str) and value in parts
    if origin is not None:
        items = value.values() if origin is Mapping and isinstance(value, Mapping) else value
        is_collection = isinstance(value, origin) and not isinstance(value, str)
        return is_collection and all(_fits(item, parts[-1]) for item in items)
    if not isinstance(value, _ACCEPTED.get(hint, hint)):
        return False
    return hint not in (float, int) or not (isinstance(value, bool) or np.isnan(value))


def _described(hint: Any) -> str:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " | ".join(map(_described, parts))
    if origin is Annotated:
        return f"{_described(parts[0])} ({parts[1].least:g} … {parts[1].most:g})"
    if origin is Literal:
        return " | ".join(map(repr, parts))
    if origin is not None:
        return f"{origin.__name__}[{', '.join(map(_described, parts))}]"
    return "None" if hint is type(None) else str(hint.__name__)
